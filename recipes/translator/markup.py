"""Real pairs with tags, Markdown, emoji and addresses at the same places on both sides."""

import re
from random import Random

from recipes.translator import verbatim
from recipes.translator.alignment import Aligned
from recipes.translator.pairs import WORD, Pair

_TAGS = ("b", "b", "i", "i", "i", "em", "strong", "u", "span", "code", "mark", "a")


def _tags(chance: Random) -> tuple[str, str]:
    name = chance.choice(_TAGS)
    attribute = {"a": f' href="{chance.choice(("#", "/", verbatim.url(chance), verbatim.placeholder(chance)))}"'}
    attribute["span"] = chance.choice(("", f' class="{verbatim.made_up(chance).lower()}"'))
    return f"<{name}{attribute.get(name, '')}>", f"</{name}>"


def _marks(chance: Random) -> tuple[str, str]:
    markdown = (("**", "**"),) * 3 + (("*", "*"), ("[", "]")) * 2 + (("_", "_"), ('"', '"'))
    return _tags(chance) if chance.random() < 0.45 else chance.choice(markdown)


def _spans(row: Aligned) -> list[Pair]:
    """Runs of up to four words that translate each other in order, and end in a word of some weight."""
    places, spans = set(row.places), []
    german, english = (WORD.findall(side) for side in row.pair)
    for one, other in row.places:
        for size in range(1, 5):
            if (one + size - 1, other + size - 1) not in places:
                break
            span = Pair(" ".join(german[one : one + size]), " ".join(english[other : other + size]))
            if len(german[one + size - 1]) > 3:
                spans.append(span)
    return spans


def marked_words(row: Aligned, chance: Random) -> Pair | None:
    pair, spans = row.pair, _spans(row)
    for span in chance.sample(spans, min(len(spans), chance.choice((1, 1, 2)))):
        patterns = [rf"(?<![^ ]){re.escape(words)}(?=[ .,!?:]|$)" for words in span]
        free = [re.sub(r'<.*>|\*.*\*|\[.*]|_.*_|".*"', "§", side) for side in pair]
        counts = (len(re.findall(*both)) for sides in (pair, free) for both in zip(patterns, sides, strict=True))
        if all(count == 1 for count in counts):
            start, end = _marks(chance)
            pair = Pair(
                *(re.sub(pattern, rf"{start}\g<0>{end}", side) for pattern, side in zip(patterns, pair, strict=True))
            )
    return pair if pair != row.pair else None


def marked_sentence(row: Aligned, chance: Random) -> Pair:
    block = chance.choice(("p", "li", "h1", "h2", "td", "div", "title"))
    others = ((f"<{block}>", f"</{block}>"), ("- ", ""), ("(", ")"), ("", "<br>"), ("• ", ""), ("♪ ", " ♪"))
    start, end = _marks(chance) if chance.random() < 0.55 else chance.choice(others)
    return Pair(*(start + side + end for side in row.pair))


def with_emoji(row: Aligned, chance: Random) -> Pair:
    emoji, way = verbatim.emoji(chance), chance.random()
    if way < 0.35 and (links := [link for link in row.links() if link.german.istitle() and len(link.german) > 3]):
        link = chance.choice(links)
        return Pair(*(side.replace(word, f"{word} {emoji}") for word, side in zip(link, row.pair, strict=True)))
    if way < 0.45:
        return Pair(*(f"{emoji} {side}" for side in row.pair))
    stop = chance.choice((".", ""))
    return Pair(*(f"{side.removesuffix(stop)} {emoji}" for side in row.pair))


def with_address(row: Aligned, chance: Random) -> Pair | None:
    if not all(side.endswith(".") for side in row.pair):
        return None
    address = chance.choice((verbatim.url, verbatim.mail, verbatim.code_span, verbatim.placeholder))(chance)
    ending = chance.choice((": {}", " ({}).")).format(address)
    return Pair(*(side[:-1] + ending for side in row.pair))

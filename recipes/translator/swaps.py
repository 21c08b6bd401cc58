"""Real pairs with other numbers, names and nouns, or the opposite sense, on both sides.

Each function gives None for a pair that it cannot alter safely.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from recipes.translator import quantities, verbatim
from recipes.translator.alignment import Aligned
from recipes.translator.pairs import Pair, with_article

_NUMBER = re.compile(r"(?<![^ (])\d+(?:[.,]\d+)*(?=[ %)]|, |\.$)")
_COUNTS = {quantities.in_words(number) for number in (*range(2, 21), 30, 40, 50, 60)}
_PLAIN_NOUN = re.compile(r"[A-ZÄÖÜ][a-zäöüß]+(?<!ende)(?<!enden)")
_SEX = {"Tom": "male", "John": "male", "Mary": "female", "Alice": "female"}
_NOT_FOR_NEGATION = re.compile(
    r"(?i)\b(?:any\w*|yet|either|even|ever|at all|but|only|until|why|much|noch|mehr|gar|sondern|nur|einmal|überhaupt"
    r"|auch|schon|etwas|some\w*|already|still|bisschen|wenig|paar|little|few|lot|just|doch"
    r"|what|also|too|here is|und nicht|ganz|erst)\b|\?|, not "
)
_DETERMINER = re.compile(r"(?i)\b(?:the|an?|my|your|his|her|our|their|no|some|many|two|three) (?:\w+ )?$")
_AFTER_NOUN = r"(?=[,.?!]|$| (?:is|was|has|will|can|and|to|in|on|at|for|with|from|by|now|today)\b)"
_AFFIRMED = {"can't": "can", "cannot": "can", "won't": "will", "don't": ""}


def swapped(pair: Pair, old: Pair, new: Pair) -> Pair:
    before, after = pair.english.split(old.english, 1)
    return Pair(pair.german.replace(old.german, new.german, 1), with_article(before, new.english) + after)


def nouns(row: Aligned) -> list[Pair]:
    return [
        link
        for link in row.links()
        if link.german.istitle()
        and link.english.islower()
        and f" {link.german}" in row.pair.german
        and _DETERMINER.search(row.pair.english.partition(link.english)[0])
    ]


def other_number(row: Aligned, chance: Random) -> Pair | None:
    pair = row.pair
    if re.search(r"Uhr|\b[Uu]m \w+\b|halb|hundert|tausend", pair.german):
        return None
    for link in row.links():
        if link in _COUNTS:
            pair = swapped(pair, link, chance.choice((quantities.number_word,) * 2 + (quantities.integer,))(chance))
    for german in _NUMBER.findall(row.pair.german):
        old = Pair(german, german.translate(str.maketrans(".,", ",.")))
        if german == "1" or any(side.count(number) != 1 for number, side in zip(old, pair, strict=True)):
            continue
        if re.fullmatch(r"(?:1[6-9]|20)\d\d", german):
            new = quantities.SLOTS["year"](chance)
        elif "," in german:
            new = quantities.decimal(chance)
        else:
            new = quantities.integer(chance) if len(german) > 2 else quantities.same(chance.randint(2, 199))
        pair = swapped(pair, old, new)
    return pair if pair != row.pair else None


def other_name(row: Aligned, chance: Random) -> Pair | None:
    """The commonest first names, and a surname after a title."""
    german, english = row.pair
    if "Mary" in english:
        german = german.replace("Maria", "Mary")
    new = {name: verbatim.first_name(chance, sex) for name, sex in _SEX.items() if name in german}
    for name in re.findall(r"\b(?:Mr|Mrs|Ms|Dr)\.? ([A-Z]\w+)\b(?! [A-Z])", english):
        new[name] = verbatim.surname(chance)
    if "Boston" in german:
        new["Boston"] = verbatim.town(chance)
    for old, name in new.items():
        german, times = re.subn(rf"\b{old}(?=s?\b)", name, german)
        english, english_times = re.subn(rf"\b{old}\b", name, english)
        if times != english_times or re.search(rf"{re.escape(name)}(?<=[sxz])s\b", german):
            return None
    return Pair(german, english) if new else None


def unknown_word(row: Aligned, chance: Random) -> Pair | None:
    singular = [noun for noun in nouns(row) if not noun.english.endswith(("s", "men", "people", "children"))]
    return swapped(row.pair, chance.choice(singular), quantities.same(verbatim.product(chance))) if singular else None


def stand_in(row: Aligned, chance: Random) -> Pair | None:
    """A placeholder for a name or a number; a placeholder, code or another script for a noun."""
    kept = [
        link for link in row.links() if link.german == link.english and (link.german in _SEX or link.german.isdigit())
    ]
    if kept and ". " not in row.pair.german:
        pair = row.pair
        for link in kept:
            if all(side.count(link.german) == 1 for side in pair):
                pair = swapped(pair, link, quantities.same(verbatim.placeholder(chance)))
        return pair
    if chance.random() < 0.8 or not (found := [noun for noun in nouns(row) if not noun.english.endswith("s")]):
        return None
    make = chance.choice((verbatim.placeholder, verbatim.code_span, verbatim.foreign, verbatim.url, verbatim.mail))
    return swapped(row.pair, chance.choice(found), quantities.same(make(chance)))


def _phrase(row: Aligned, noun: Pair) -> Pair | None:
    """A singular noun with the article right before it, on both sides."""
    german = re.search(rf"\b(?:[Dd](?:er|ie|as|e[nm])|(?:[Ee]|[Mm]e)ine?[nmr]?) {noun.german}\b", row.pair.german)
    english = re.search(rf"\b(?:[Tt]he|[Aa]n?|[Mm]y) {re.escape(noun.english)}{_AFTER_NOUN}", row.pair.english)
    return Pair(german[0], english[0]) if german and english and not noun.english.endswith("s") else None


def phrase_stand_ins(row: Aligned, chance: Random) -> Pair:
    """A placeholder, code or an address for each of up to two nouns and their articles."""
    pair = row.pair
    for phrase in [phrase for noun in nouns(row) if (phrase := _phrase(row, noun))][:2]:
        make = chance.choices((verbatim.placeholder, verbatim.code_span, verbatim.url, verbatim.mail), (6, 2, 1, 1))[0]
        if phrase.english in pair.english:
            pair = swapped(pair, phrase, quantities.same(make(chance)))
    return pair


def numbered_noun(row: Aligned, chance: Random) -> Pair | None:
    """As with rooms, pages and lines, a number after the noun takes the place of its article."""
    for noun in nouns(row):
        if (phrase := _phrase(row, noun)) and phrase.english.startswith("the "):
            number = chance.randint(1, 10 ** chance.randint(1, 3))
            return swapped(row.pair, phrase, Pair(*(f"{side} {number}" for side in noun)))
    return None


def addressed(row: Aligned, chance: Random) -> Pair | None:
    """A short remark with a name after it, or with its name taken off."""
    if len(row.pair.german) > 30 or not all(side[-1] in "!?" for side in row.pair):
        return None
    if all(side[:-1].endswith(", Tom") for side in row.pair):
        return Pair(*(side.replace(", Tom", "") for side in row.pair))
    name = verbatim.first_name(chance, chance.choice(("male", "female")))
    return None if "," in row.pair.german else Pair(*(f"{side[:-1]}, {name}{side[-1]}" for side in row.pair))


def _kind(noun: Pair) -> tuple[str, bool]:
    """Nouns that end alike mostly have one gender and number."""
    suffix = re.search(r"(?:ung|eit|ion|tät|ungen|eiten|ionen|erin|ismus|.{4})$", noun.german.lower())
    return suffix[0] if suffix else "", noun.english.endswith("s") and not noun.english.endswith("ss")


def other_nouns(rows: Sequence[Aligned], dictionary: Sequence[Pair], chance: Random) -> Iterator[Pair]:
    """Each of the dictionary's nouns in a real sentence, in the place of one that is declined alike."""
    entries, places = set(dictionary), defaultdict(list)
    for row in rows:
        for noun in nouns(row):
            if noun in entries:
                places[_kind(noun)].append((row.pair, noun))
    for entry in dictionary:
        if _PLAIN_NOUN.fullmatch(entry.german) and len(choices := places[_kind(entry)]) > 2:
            yield swapped(*chance.choice(choices), entry)


def _once(pair: Pair, german: tuple[str, str], english: tuple[str, str]) -> Pair | None:
    done = [re.subn(*change, side) for change, side in zip((german, english), pair, strict=True)]
    return Pair(done[0][0], done[1][0]) if done[0][1] == done[1][1] == 1 else None


def opposite(row: Aligned, chance: Random) -> Pair | None:
    """With its original, it makes two pairs that differ only in the negation."""
    pair = row.pair
    if any(map(_NOT_FOR_NEGATION.search, pair)):
        return None
    if re.search(r"(?i)\b(?:kein|nie|ohne|weder)|nichts", pair.german):
        return None
    if "nicht" in pair.german.lower():
        english = re.sub(r"\b(?:can't|cannot|won't|don't) ", lambda found: _AFFIRMED[found[0][:-1]] + " ", pair.english)
        english = re.sub(r"(?<!did)(?<!does)(?<!do)(?<!Do)(?<!need)(?<!must)(?:n't| not)\b", "", english)
        if english == pair.english or re.search(r"n't|\bnot\b|\bno\b", english) or "brauch" in pair.german:
            return None
        return _once(pair, (r" nicht\b", ""), (r"^.+$", " ".join(english.split()).replace("\\", "\\\\")))
    if re.search(r"n't|\b(?:not|no|never|without)\b", pair.english):
        return None
    if len(re.findall(r"\bein(?:e[nmrs]?)?\b", pair.german)) == len(re.findall(r"\ban?\b", pair.english)) == 1:
        german = (r"(?<!\bmit)(?<!\bin)(?<!\bauf)(?<!\bfür) ein(e|en)? (?=\w)", r" kein\1 ")
        return (
            _once(pair, german, (r"\b(has|have|had|[Tt]here is|[Tt]here was|There's) an? ", r"\1 no "))
            or _once(
                pair, german, (r"\b(is|was|am|are|\w+'(?:m|re)|[Ii]t's|[Hh]e's|She's|That's) (an?) ", r"\1 not \2 ")
            )
            or _once(
                pair, german, (r"\b(I|We|You|They) (need|want|see|own|know|wear|eat|buy) (an?) ", r"\1 don't \2 \3 ")
            )
            or _once(pair, german, (r"\b(is|are) (\w+ing an?) ", r"\1 not \2 "))
        )
    return None

"""Filling frames.

`<slot>` is filled alike on both sides, and `<slot2>` is another draw of it. `[Hund=dog|Katze=cat]` in the German is a
choice whose English goes where `[1]` stands, the next one's where `[2]` does. `(bloß|nur)` is only German's choice.
"""

import re
from collections.abc import Iterator
from random import Random

from recipes.translator import quantities, verbatim
from recipes.translator.pairs import Pair, capitalised, with_article
from recipes.translator.stock import frames, lists

_SLOT = re.compile(r"<([a-z_]+)\d?>")
_CHOICE = re.compile(r"\[([^]]*)]")
_SYNONYMS = re.compile(r"\(([^()]*\|[^()]*)\)")


def _item(text: str) -> Pair:
    german, equals, english = text.partition("=")
    return Pair(german, english if equals else german)


def _draw(slot: str, chance: Random) -> Pair:
    if slot in quantities.SLOTS:
        return quantities.SLOTS[slot](chance)
    if slot in verbatim.SLOTS:
        return quantities.same(verbatim.SLOTS[slot](chance))
    return _fill_slots(_item(chance.choice(lists("fillers")[slot])), chance)


def _put(english: str, mark: str, text: str) -> str:
    before, after = english.split(mark, 1)
    return with_article(before, text) + after


def _fill_slots(frame: Pair, chance: Random) -> Pair:
    german, english = frame
    for slot in _SLOT.finditer(frame.german):
        filler = _draw(slot[1], chance)
        german, english = german.replace(slot[0], filler.german, 1), _put(english, slot[0], filler.english)
    return Pair(german, english)


def fill(frame: Pair, chance: Random) -> Pair:
    german, english = _SYNONYMS.sub(lambda found: chance.choice(found[1].split("|")), frame.german), frame.english
    for number, choice in enumerate(_CHOICE.finditer(german), 1):
        item = _item(chance.choice(choice[1].split("|")))
        german, english = german.replace(choice[0], item.german, 1), _put(english, f"[{number}]", item.english)
    german, english = (re.sub(r"(?<!\.)\.\.$", ".", side) for side in _fill_slots(Pair(german, english), chance))
    return Pair(german, english) if frame.german[0].islower() else Pair(capitalised(german), capitalised(english))


def filled(name: str, draws: int, chance: Random) -> Iterator[Pair]:
    """The distinct pairs that so many draws make of each frame in a file."""
    for frame in frames(name):
        yield from dict.fromkeys(fill(frame, chance) for _ in range(draws))

"""Pairs as people type them. Where only the German changes, the English stays correct."""

import re
from random import Random

from recipes.translator.alignment import Aligned
from recipes.translator.pairs import UMLAUTS, Pair, capitalised
from recipes.translator.stock import lists

_KEY_ROWS = ("qwertzuiopü", "asdfghjklöä", "yxcvbnm")
_PEOPLE = dict(item.split("=") for item in lists("fillers")["gendered"])
_PERSON = re.compile(rf"\b(?:{'|'.join(_PEOPLE)})(?=n?\b)n?")


def without_umlauts(pair: Pair, chance: Random) -> Pair:
    german = pair.german.replace("ß", "ss") if chance.random() < 0.2 else pair.german.translate(UMLAUTS)
    return Pair(german, pair.english)


def without_stop(pair: Pair, chance: Random) -> Pair:
    if pair.german[-1] != pair.english[-1] or pair.german[-1] not in ".!?" or pair.english.endswith((".m.", "..")):
        return pair
    return Pair(pair.german[:-1], pair.english[:-1])


def lower_case(pair: Pair, chance: Random) -> Pair:
    german, english = without_stop(pair, chance) if chance.random() < 0.7 else pair
    if chance.random() < 0.4:
        german = german.replace(", ", " ")
    return Pair(german.lower() if chance.random() < 0.85 else capitalised(german.lower()), english)


def capitals(pair: Pair, chance: Random) -> Pair:
    """The model reads it truecased, so the English keeps its cases."""
    return Pair(pair.german.upper(), pair.english) if len(pair.german) < 36 else pair


def with_slip(pair: Pair, chance: Random) -> Pair:
    """In a word that the English does not share, so that names are never mended."""
    words = [word for word in re.findall(r"[^\W\d_]{5,}", pair.german) if word[:-1] not in pair.english]
    if not words:
        return pair
    word = chance.choice(words)
    at = chance.randrange(1, len(word) - 1)
    row = next((row for row in _KEY_ROWS if word[at] in row), word[at] * 2)
    neighbour = row[abs(row.index(word[at]) - 1)]
    two = word[at : at + 2]
    slip = chance.choice((two[::-1], two[::-1], two[1], two[1], two[0] + two, neighbour + two[1]))
    return Pair(pair.german.replace(word, word[:at] + slip + word[at + 2 :], 1), pair.english)


def casual(pair: Pair, chance: Random) -> Pair:
    """One of the ways that leave the English readable, for pairs that were written with care."""
    ways = (without_stop, lower_case, without_umlauts, with_slip, capitals)
    return chance.choices(ways, (8, 6, 4, 2, 1))[0](pair, chance)


def gendered(row: Aligned, chance: Random) -> Pair | None:
    for link in row.links():
        if found := _PERSON.fullmatch(link.german):
            stem = _PEOPLE.get(found[0]) or _PEOPLE[found[0][:-1]]
            plural = link.english.endswith("s")
            if plural or (stem == link.german and chance.random() < 0.4):
                ending = chance.choice((":in", ":in", "*in", "*in", "In", "_in", "/-in", "/in")) + (
                    "nen" if plural else ""
                )
                return Pair(row.pair.german.replace(link.german, stem + ending), row.pair.english)
    return None


def stressed(row: Aligned, chance: Random) -> Pair | None:
    if not (links := [link for link in row.links() if len(link.german) > 3]):
        return None
    return Pair(*(side.replace(word, word.upper()) for word, side in zip(chance.choice(links), row.pair, strict=True)))


def fragment(row: Aligned, chance: Random) -> Pair | None:
    """What stands before or after the only comma of both sides, where no link crosses it."""
    halves = [side.split(", ") for side in row.pair]
    if any(len(half) != 2 or '"' in side for half, side in zip(halves, row.pair, strict=True)) or row.coverage < 0.8:
        return None
    sides = [(link.german in halves[0][0], link.english in halves[1][0]) for link in row.links()]
    if set(sides) != {(True, True), (False, False)}:
        return None
    if chance.random() < 0.5:
        ending = chance.choice((",", ",", "", " ..."))
        return Pair(halves[0][0] + ending, halves[1][0] + ending)
    return Pair(halves[0][1], halves[1][1])

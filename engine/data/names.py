"""Pairs with other names in them. A corpus has few names, over and over, so a model learns them and not to copy."""

import random
import re
from collections.abc import Sequence

from seqdeck.engine.data.examples import Example
from seqdeck.engine.text.truecasing import Truecaser

_CAPITALISED = re.compile(r"(?<![\w'-])[A-ZÀ-Þ][a-zß-ÿ]{2,}(?![\w-])")
_LONGEST = 140  # characters of a pair that is worth another reading


def renamed(pairs: Sequence[Example], english: Truecaser) -> list[Example]:
    """A name is a word that both sides have, and that English writes with a capital. Half the new ones are made up."""
    named = []
    for pair in dict.fromkeys(pairs):
        source, target = (_CAPITALISED.findall(side) for side in pair[:2])
        shared = [word for word in dict.fromkeys(source) if word in target and english.form(word) == word]
        if names := [word for word in shared if pair.source.count(word) == source.count(word) == target.count(word)]:
            named.append((pair, names))
    pool: list[str] = sorted({name for _, names in named for name in names})
    chance = random.Random(0)

    def another() -> str:
        one, other = chance.choices(pool, k=2)
        return one if chance.random() < 0.5 else one[: len(one) // 2 + 1] + other[len(other) // 2 :]

    made = []
    for pair, names in named:
        if len(pair.source) <= _LONGEST:
            new, old = {name: another() for name in names}, re.compile(rf"\b(?:{'|'.join(names)})\b")
            sides = [old.sub(lambda found: new[found[0]], side) for side in pair[:2]]  # noqa: B023
            made.append(Example(sides[0], sides[1]))
    return made

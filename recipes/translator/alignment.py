"""Which words of a pair translate each other: IBM Model 1 (Brown et al. 1993), both ways at once (Liang et al. 2006).

Pairs of one shape are worked on as one array, and the counts of word pairs lie in a hash table.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recipes.translator.pairs import WORD, Pair

_STEM = 7  # letters of a word that count
_SLOTS = 1 << 26
_ROUNDS = 3
_PLAUSIBLE, _SURE = 0.04, 0.15

Ids = NDArray[np.int64]
Floats = NDArray[np.float32]


class Aligned(NamedTuple):
    pair: Pair
    coverage: float  # the share of words with a plausible partner, on the worse side
    places: list[tuple[int, int]]  # of the words that surely translate each other

    def links(self) -> list[Pair]:
        """Those words, where each stands once on its side, and not as part of a longer word."""
        german, english = (WORD.findall(side) for side in self.pair)
        links = (Pair(german[one], english[other]) for one, other in self.places)
        return [link for link in links if all(map(_stands_alone, link, self.pair))]


def _stands_alone(word: str, text: str) -> bool:
    start = text.find(word)
    before, after = text[start - 1 : start], text[start + len(word) :][:1]
    return text.count(word) == 1 and before in ("", " ") and after in " .,!?:;"


class Aligner:
    def __init__(self, pairs: Sequence[Pair]) -> None:
        self._ids: dict[str, int] = {}
        self._pairs = pairs
        shapes = defaultdict(list)
        for number, pair in enumerate(pairs):
            german, english = map(self._encode, pair)
            shapes[len(german), len(english)].append((number, german, english))
        self._groups = [[np.array(column) for column in zip(*rows, strict=True)] for rows in shapes.values()]
        self._counts = np.ones(_SLOTS, np.float32)
        self._totals = np.ones((2, len(self._ids)), np.float32)
        for _ in range(_ROUNDS):
            self._learn()

    def _encode(self, text: str) -> list[int]:
        return [self._ids.setdefault(word.lower()[:_STEM], len(self._ids)) for word in WORD.findall(text)]

    @staticmethod
    def _slots(german: Ids, english: Ids) -> Ids:
        return (german[:, :, None] * 40_503_641 + english[:, None, :]) & (_SLOTS - 1)

    def _learn(self) -> None:
        counts, totals = np.zeros_like(self._counts), np.full_like(self._totals, 0.01)
        for _, german, english in self._groups:
            slots = self._slots(german, english)
            apart = np.subtract.outer(*(np.linspace(0, 1, size, dtype=np.float32) for size in slots.shape[1:]))
            seen = self._counts[slots] * np.exp(-2 * abs(apart)) + 1e-9
            forward, backward = seen / self._totals[0, german][:, :, None], seen / self._totals[1, english][:, None]
            shares = np.sqrt(forward / forward.sum(1, keepdims=True) * backward / backward.sum(2, keepdims=True))
            np.add.at(counts, slots.ravel(), shares.ravel())
            np.add.at(totals[0], german.ravel(), shares.sum(2).ravel())
            np.add.at(totals[1], english.ravel(), shares.sum(1).ravel())
        self._counts, self._totals = counts, totals

    def _strengths(self, german: Ids, english: Ids) -> Floats:
        """Less than one meeting counts for nothing, so that a pair cannot vouch for itself."""
        counts = (self._counts[self._slots(german, english)] - 0.7).clip(0)
        strengths: Floats = counts / np.sqrt(self._totals[0, german][:, :, None] * self._totals[1, english][:, None])
        strengths[german[:, :, None] == english[:, None]] = 1
        return strengths

    def meetings(self, pair: Pair) -> float:
        """How often the German's longest word was found to translate the English's."""
        german, english = (self._ids.get(max(side.lower().split(), key=len)[:_STEM]) for side in pair)
        if german is None or english is None:
            return 0
        return float(self._counts[self._slots(np.array([[german]]), np.array([[english]]))].item())

    def aligned(self) -> dict[Pair, Aligned]:
        found = {}
        for numbers, german, english in self._groups:
            strengths = self._strengths(german, english)
            best, partners = strengths.max(2), strengths.argmax(2)
            coverages = np.minimum((best > _PLAUSIBLE).mean(1), (strengths.max(1) > _PLAUSIBLE).mean(1))
            mutual = np.take_along_axis(strengths.argmax(1), partners, 1) == np.arange(german.shape[1])
            rows = np.where(mutual & (best > _SURE), partners, -1).tolist()
            for number, coverage, row in zip(numbers.tolist(), coverages.tolist(), rows, strict=True):
                pair = self._pairs[number]
                found[pair] = Aligned(pair, coverage, [(one, other) for one, other in enumerate(row) if other >= 0])
        return found

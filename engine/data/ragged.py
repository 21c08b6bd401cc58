"""Sequences of ids of different lengths, kept in one array."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
Floats = NDArray[np.float32]
PAD = 0  # no feature and no tag, and the padding of the tokenizers that seqdeck fits


class Ragged:
    def __init__(self, values: NDArray[np.integer], lengths: Ids, pad: int = PAD) -> None:
        self.values = values  # (all tokens,) or (all tokens, features)
        self.lengths = lengths
        self.pad = pad
        self._starts = np.cumsum(lengths) - lengths

    @classmethod
    def of(cls, rows: Sequence[Sequence[Any]], pad: int = PAD) -> Self:
        """Each token is an id, or each is a list of as many ids."""
        lengths, tokens = np.fromiter(map(len, rows), np.int64), chain.from_iterable(rows)
        flat = isinstance(next(chain.from_iterable(rows), 0), int | np.integer)
        return cls(np.fromiter(tokens, np.int32) if flat else np.array(list(tokens), np.int32), lengths, pad)

    def layout(self, rows: Ids | slice, width: int | None = None) -> tuple[NDArray[np.bool_], Ids]:
        """Which cells of those rows' padded array are real, and where in `values` each of them is."""
        lengths = self.lengths[rows, None]
        columns = np.arange(width or max(1, int(lengths.max())))
        real = columns < lengths
        return real, (self._starts[rows, None] + columns)[real]

    def padded(self, rows: Ids | slice = slice(None), width: int | None = None) -> Ids:
        """Those rows as one array, as wide as is asked or else as the longest, and at least one column."""
        real, positions = self.layout(rows, width)
        batch = np.full(real.shape + self.values.shape[1:], self.pad, np.int64)
        batch[real] = self.values[positions]
        return batch

    def only(self, kept: NDArray[np.bool_]) -> "Ragged":
        return Ragged(self.values[kept.repeat(self.lengths)], self.lengths[kept], self.pad)

    def hidden(self, strength: float, random: "np.random.Generator") -> "Ragged":
        """With PAD for some of a word's features, the rare ones most (Kiperwasser and Goldberg 2016), but the last."""
        chances = (strength / (strength + np.bincount(self.values.ravel()))).astype(np.float32)
        kept = random.random(self.values.shape, np.float32) >= chances[self.values]
        kept[:, -1] = True
        return Ragged(self.values * kept, self.lengths, self.pad)

    def split(self, halves: Ids, chance: float, random: "np.random.Generator") -> "Ragged":
        """With some tokens replaced by their two `halves`, (vocabulary, 2), which are PAD where a token has none.

        This is close to the dropout of merges in Provilkov et al. 2020, and needs no second tokenising.
        """
        pairs = halves[self.values]
        cut = (random.random(len(pairs), np.float32) < chance) & (pairs[:, 0] != PAD)
        pairs[~cut, 0], pairs[~cut, 1] = self.values[~cut], PAD
        cuts = np.concatenate([[0], cut.cumsum()])
        lengths = self.lengths + cuts[self._starts + self.lengths] - cuts[self._starts]
        return Ragged(pairs[pairs != PAD], lengths, self.pad)


class Encoded(NamedTuple):
    """Examples as a model takes them. A generator's targets begin with the token that it is fed first."""

    source: Ragged
    target: Ragged
    further: tuple[Ragged, ...] = ()  # more to learn about each target token
    first_is_fed: bool = True

    def predictions(self, rows: Ids) -> int:
        """How many tokens of those rows a loss is the mean over."""
        if self.first_is_fed:
            return int(self.target.lengths[rows].sum()) - len(rows)
        return int(np.count_nonzero(self.target.padded(rows))) if len(rows) else 0  # an untagged word is PAD

    def only(self, kept: NDArray[np.bool_]) -> "Encoded":
        source, target, *further = (side.only(kept) for side in (self.source, self.target, *self.further))
        return Encoded(source, target, tuple(further), self.first_is_fed)

    @property
    def lengths(self) -> Ids:
        return np.maximum(self.source.lengths, self.target.lengths)


def batches_by_length(lengths: Ids, *, tokens: int, rows: int | None = None) -> Iterator[Ids]:
    """Group indices, the longest first, so that a padded batch holds at most `tokens` (or one row that is longer)."""
    order = np.argsort(-lengths, kind="stable")
    start = 0
    while start < len(order):
        size = min(max(1, tokens // max(1, int(lengths[order[start]]))), rows or len(order))
        yield order[start : start + size]
        start += size

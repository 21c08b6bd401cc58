"""Sequences of ids of different lengths, kept in one array."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
Floats = NDArray[np.float32]
PAD, BOS, EOS, UNK = range(4)


class Ragged:
    def __init__(self, values: NDArray[np.integer], lengths: Ids) -> None:
        self.values = values  # (all tokens,) or (all tokens, features)
        self.lengths = lengths
        self._starts = np.cumsum(lengths) - lengths

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]]) -> Self:
        return cls(np.fromiter(chain.from_iterable(rows), np.int32), np.fromiter(map(len, rows), np.int64))

    def layout(self, rows: Ids | slice, *, left: bool = False) -> tuple[NDArray[np.bool_], Ids]:
        """Which cells of those rows' padded array are real, and where in `values` each of them is."""
        lengths = self.lengths[rows, None]
        width = max(1, int(lengths.max()))
        columns = np.arange(width) - (width - lengths) * left
        real = (columns >= 0) & (columns < lengths)
        return real, (self._starts[rows, None] + columns)[real]

    def padded(self, rows: Ids | slice = slice(None), *, left: bool = False) -> Ids:
        """Those rows as one (rows, longest) array, which is at least one column wide."""
        real, places = self.layout(rows, left=left)
        batch = np.full(real.shape + self.values.shape[1:], PAD, np.int64)
        batch[real] = self.values[places]
        return batch


class Encoded(NamedTuple):
    """Examples as a model takes them. A generator's targets begin with the token that it is fed first."""

    source: Ragged
    target: Ragged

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

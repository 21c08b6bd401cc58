"""Numbering what a model reads and never writes, without storing the rare words of its training text."""

import zlib
from collections.abc import Iterable, Mapping
from itertools import count, repeat
from typing import Self

from seqdeck.engine.text.truecasing import RARE

_SPARE_BITS = 8


def _hash(item: str, entries: int) -> int:
    """It is so short that up to one in 256 of all strings matches some entry, so the words cannot be worked out."""
    return zlib.crc32(item.encode(errors="replace")) & ((1 << entries.bit_length() + _SPARE_BITS) - 1)


class Vocabulary:
    """An entry is a string, or the hash of a rare one. They are numbered from `first`."""

    def __init__(self, entries: list[str | int], first: int = 0) -> None:
        self.entries = entries
        self._ids = dict(zip(entries, count(first), strict=False))
        self._has_hashes = int in map(type, entries)

    @classmethod
    def of(cls, counts: Mapping[str, int], first: int = 0) -> Self:
        """`counts` has the number of distinct sentences that each item is in."""
        items = sorted(counts)
        return cls(
            [item if counts[item] >= RARE or len(item) < 3 else _hash(item, len(items)) for item in items], first
        )

    def __len__(self) -> int:
        return len(self.entries)

    def __contains__(self, item: object) -> bool:
        return isinstance(item, str) and self.get(item, -1) >= 0

    def ids(self, items: Iterable[str], default: int) -> list[int]:
        return list(map(self.get if self._has_hashes else self._ids.get, items, repeat(default)))

    def get(self, item: str, default: int) -> int:
        if (found := self._ids.get(item)) is not None:
            return found
        return self._ids.get(_hash(item, len(self.entries)), default) if self._has_hashes else default

"""Examples, and how they are split."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

UNTAGGED = "_"  # the tag of a word that is read, but left out of the loss and the score


class Example(NamedTuple):
    """An input and its reference. In a tagged sentence both are lists, with single spaces between their items."""

    source: str
    target: str = ""
    origin: str = ""  # the set that it came from, in a corpus made of several
    contractions: Sequence[tuple[str, str]] = ()  # where a treebank has other words than were written: au, à le


def tagged(pairs: Iterable[tuple[str, str]]) -> Example:
    """The example for (word, tag) pairs. A space inside a word or a tag becomes a no-break space."""
    words, tags = (" ".join(item.replace(" ", "\xa0") for item in side) for side in zip(*pairs, strict=True))
    return Example(words, tags)


def words_and_tags(example: Example) -> list[tuple[str, str]]:
    """The pairs that `tagged` was given."""
    return list(zip(example.source.split(" "), example.target.split(" "), strict=True))


@dataclass(frozen=True)
class Splits:
    train: list[Example]
    valid: list[Example]
    test: list[Example] = field(default_factory=list)
    # The last of the training examples, in stretches of which an epoch reads only a share: (how many, the share).
    sampled: list[tuple[int, float]] = field(default_factory=list)


def _rank(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=8).digest()


def fingerprints(examples: Sequence[Example]) -> NDArray[np.uint64]:
    """A hash of each source, by which a run can tell later whether it trained on a text."""
    return np.frombuffer(b"".join(_rank(example.source) for example in examples), "<u8")


def data_hash(splits: Splits) -> str:
    """The same for runs that learn and validate on the same examples, whatever files they came from."""
    digest = hashlib.sha256()
    for part in (splits.train, splits.valid):
        for example in part:
            digest.update(f"{example.source}\0{example.target}\0".encode())
        digest.update(b"\1")
    return digest.hexdigest()[:16]


def hold_out(examples: Sequence[Example], *, valid: int, test: int = 0) -> Splits:
    """Set aside that many distinct sources. They are picked by hash: the same on every machine, in any file order."""
    sources = sorted({example.source for example in examples}, key=_rank)
    splits = Splits([], [], [])
    part = dict.fromkeys(sources[:test], splits.test) | dict.fromkeys(sources[test : test + valid], splits.valid)
    for example in examples:
        part.get(example.source, splits.train).append(example)
    return splits


def sample(examples: Sequence[Example], size: int) -> list[Example]:
    """A fixed pseudo-random choice of examples."""
    return sorted(examples, key=lambda example: _rank("sample " + example.source))[:size]

"""Tokens for pairs of about a word a side: characters, symbols between spaces, and the features of a bundle."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import mean, median
from typing import Any, Self

from seqdeck.engine.text.graphemes import graphemes
from seqdeck.engine.tokenizers.characters import Characters
from seqdeck.engine.tokenizers.special import UNK

_FEATURE = re.compile(r"[;|,+]*[^;|,+]+|[;|,+]+")  # with the mark before it, as in V;IND;PST or Case=Nom|Number=Sing
_MOST_SYMBOLS = 400
_MOST_FEATURES = 200
_LARGE_ALPHABET = 100


@dataclass(frozen=True)
class Side:
    """How sources, or targets, are cut. A token keeps the space before it, so the tokens add up to the text."""

    spaced: bool = False  # whether it is symbols between spaces, as sounds are written
    features: list[str] = field(default_factory=list)  # a word made only of these is cut into them
    decomposed: bool = False  # whether a character is read as its parts, such as a Hangul syllable as its letters

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        rows = [text.split() for text in texts]
        symbols = Counter(symbol for row in rows for symbol in row)
        is_closed = len(symbols) <= min(_MOST_SYMBOLS, symbols.total() / 5)
        if is_closed and median(map(len, rows)) >= 3 and mean(len(graphemes(one)) for one in symbols.elements()) < 3:
            return cls(spaced=True)
        if sum(len(row) > 1 for row in rows) >= 0.9 * len(rows):
            for end in (-1, 0):
                features = {_bare(one) for row in rows if row for one in _FEATURE.findall(row[end])}
                # A number is copied digit by digit, however few of them there are.
                is_worded = 2 * sum(one[:1].isalpha() for one in features) > len(features)
                if is_worded and len(features) <= min(_MOST_FEATURES, len(rows) / 2):
                    return cls(features=sorted(features))
        return cls()

    def split(self, text: str) -> list[str]:
        if self.spaced:
            return [f" {symbol}" for symbol in text.split()]
        if self.decomposed:
            return list(unicodedata.normalize("NFD", text))
        if not self.features:
            return graphemes(text)
        tokens = []
        for word in text.split():
            parts = _FEATURE.findall(word)
            known = sum(_bare(part) in self.features for part in parts)
            if known == len(parts) or known >= 2:
                tokens += [f" {parts[0]}", *parts[1:]]
            else:
                tokens += [" ", *graphemes(word)]
        return tokens

    def __str__(self) -> str:
        if self.spaced:
            return "symbol between spaces"
        return "character or feature" if self.features else "character"


def _bare(feature: str) -> str:
    return feature.lstrip(";|,+")


def _alphabet(side: Side, texts: Sequence[str]) -> set[str]:
    return {token for text in texts for token in side.split(text)}


def sides_of(sources: Sequence[str], targets: Sequence[str]) -> tuple[Side, Side]:
    source, target = Side.of(sources), Side.of(targets)
    if source == Side() and target.spaced:  # nothing is copied, so the source need not be cut as the target is
        whole, parts = (len(_alphabet(side, sources)) for side in (source, Side(decomposed=True)))
        source = Side(decomposed=whole > max(_LARGE_ALPHABET, 2 * parts))
    return source, target


class Symbols(Characters):
    """One vocabulary serves both sides, which makes copying easy to learn."""

    kind = "symbols"

    def __init__(self, symbols: list[str], source: Side, target: Side) -> None:
        super().__init__(symbols)
        self._source, self._target = source, target

    @classmethod
    def fit_pairs(cls, sources: Sequence[str], targets: Sequence[str]) -> Self:
        source, target = sides_of(sources, targets)
        return cls(sorted(_alphabet(source, sources) | _alphabet(target, targets)), source, target)

    def _encode(self, side: Side, texts: Sequence[str]) -> list[list[int]]:
        return [[self._ids.get(token, UNK) for token in side.split(text)] for text in texts]

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return self._encode(self._target, texts)

    def encode_source(self, texts: Sequence[str]) -> list[list[Any]]:
        return self._encode(self._source, texts)

    def source_pieces(self, text: str) -> list[str]:
        return self._source.split(text)

    def unseen(self, text: str) -> list[str]:
        return [one.strip() for one in dict.fromkeys(self._source.split(text)) if one not in self._ids and one.strip()]

    def holds(self) -> str:
        return "The tokenizer holds single characters, and the symbols and features of the training text."

    def store(self, folder: Path) -> dict[str, Any]:
        return {"symbols": list(self._ids), "source": asdict(self._source), "target": asdict(self._target)}

    @classmethod
    def restore(cls, stored: dict[str, Any], folder: Path) -> Self:
        return cls(stored["symbols"], Side(**stored["source"]), Side(**stored["target"]))

"""Naming columns: by `--columns`, or by a header."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from seqdeck.engine.errors import SeqdeckError, UsageError

SOURCE = {"source", "src", "quelle", "input", "original", "prompt", "question"}
TARGET = {"target", "tgt", "trg", "ziel", "output", "translation", "übersetzung", "reference", "ref"}
TARGET |= {"completion", "answer", "response"}
COUNTERS = {"", "id", "idx", "index", "nr", "#", "unnamed: 0", "__index_level_0__"}  # columns that only count rows
_LANGUAGES = """
    german deutsch english englisch french französisch français spanish spanisch español italian italiano dutch
    nederlands portuguese russian polish czech swedish danish finnish turkish arabic chinese japanese korean hindi
    de en fr es it nl pt ru pl cs sv da fi tr ar zh ja ko hi deu ger eng fra fre spa ita nld por rus
"""
_NOUNS = """
    sentence satz text texts word words wort wörter passage passages token tokens tag tags label labels pos ner
    lemma form features pronunciation
"""
_HEADINGS = frozenset([*_LANGUAGES.split(), *SOURCE, *TARGET, *_NOUNS.split()])


class Columns(NamedTuple):
    """Each is a number from 1, or a name. The source's are joined by a space."""

    source: list[str]
    target: str | None

    @classmethod
    def parse(cls, typed: str) -> Self:
        source, comma, target = (part.strip() for part in typed.partition(","))
        sources = [one.strip() for one in source.split("+")]
        if not all(sources) or (comma and not target) or re.search("[,+]", target):
            raise UsageError(f"--columns takes SOURCE[+MORE],TARGET, such as 1+3,2 or de,en, and not {typed!r}.")
        return cls(sources, target or None)

    @property
    def all(self) -> list[str]:
        return [*self.source, self.target] if self.target else self.source

    @property
    def are_named(self) -> bool:
        return not all(map(str.isdecimal, self.all))

    def are_in(self, names: Sequence[str]) -> bool:
        return all(one.isdecimal() or _called(one, names) for one in self.all)

    def among(
        self, file: object, names: Sequence[str] | None, width: int, first: Sequence[str]
    ) -> tuple[list[int], int | None]:
        """Where they are, counted from 0. `first` is a row to show if one is not there."""

        def position(one: str) -> int:
            found = [int(one) - 1] if one.isdecimal() else _called(one, names or [])
            if len(found) != 1 or not 0 <= found[0] < width:
                how = "several columns" if len(found) > 1 else "no column"
                raise SeqdeckError(f"{file} has {how} {one!r}. Its columns are {shown(names or first)}.")
            return found[0]

        return list(map(position, self.source)), position(self.target) if self.target else None


def _called(name: str, names: Sequence[str]) -> list[int]:
    """`de` also finds `translation.de` and `de-DE`, where no column has just that name."""
    name, names = name.casefold(), [one.strip().casefold() for one in names]
    exact = [at for at, one in enumerate(names) if one == name]
    return exact or [at for at, one in enumerate(names) if one.endswith(f".{name}") or one.startswith(f"{name}-")]


def heading(cell: str) -> set[str]:
    """The words of a cell that names a column, as `source`, `German text` and `de-DE` do; of any other, none."""
    words = set(re.findall(r"[^\W_]+", re.sub(r"\b([a-z]{2})[-_][A-Z]{2}\b", r"\1", cell).lower()))
    return words if words <= _HEADINGS and not cell.rstrip().endswith((".", "!", "?")) else set()


def is_header(cells: Sequence[str]) -> bool:
    named = [cell for cell in cells if cell.strip().lower() not in COUNTERS]
    return len(named) >= min(2, len(cells)) and all(map(heading, named))


def shown(cells: Sequence[str]) -> str:
    cut = (cell if len(cell) <= 40 else f"{cell[:39]}…" for cell in cells[:12])
    return ", ".join(f"{number}: {cell!r}" for number, cell in enumerate(cut, 1))


def ambiguous(position: object, why: str, first: Sequence[str], example: str) -> SeqdeckError:
    return SeqdeckError(f"{position}: {why} ({shown(first)}). Say which to read, such as with --columns {example}.")

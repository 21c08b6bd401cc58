"""What every format of rows and columns is read into."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, time
from itertools import chain, islice
from typing import NamedTuple

from seqdeck.engine.data.user_file import UserFile
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.text.lines import UNDECODED, tidy


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    file: UserFile
    rows: Iterator[Row]
    names: list[str] | None = None  # None where the format leaves it open whether a row is a header
    unit: str = "line"  # what a row's number counts
    may_split_cells: bool = False  # whether a separator that was not quoted would shift the columns


def of_records(file: UserFile, records: Iterable[tuple[int, Mapping[str, object]]], unit: str) -> Table:
    """The first records name the columns. One within another is called `translation.de`."""
    flat = ((number, dict(_flattened(record))) for number, record in records)
    first = list(islice(flat, 1000))
    fullest_first = sorted((record for _, record in first), key=len, reverse=True)  # a gap must not change the order
    names = list({name: None for record in fullest_first for name in record})

    def rows() -> Iterator[Row]:
        for number, record in chain(first, flat):
            cells = [as_text(record.get(name)) for name in names]
            if any(map(UNDECODED.search, cells)):
                raise SeqdeckError(f"{file}, {unit} {number}: it holds a character that is not text.")
            yield Row(number, cells)

    return Table(file, rows(), names, unit)


def _flattened(record: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value is not None:
            yield f"{prefix}{key}", value


def as_text(value: object) -> str:
    """A cell as it would be typed. A list has spaces between its items, and no-break ones within them."""
    if value is None:
        return ""
    if isinstance(value, list):
        return " ".join(as_text(item).replace(" ", "\xa0") for item in value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, bytes):
        return tidy(value.decode(errors="surrogateescape"))
    return tidy(str(value))

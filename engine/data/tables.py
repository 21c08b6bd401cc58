"""Tables as spreadsheets and people save them: any of three separators, quoted or not, under a title or a header."""

import csv
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from engine.errors import SeqdeckError

_LANGUAGES = """
    german deutsch english englisch french französisch français spanish spanisch español italian italiano dutch
    nederlands portuguese russian polish czech swedish danish finnish turkish arabic chinese japanese korean hindi
    de en fr es it nl pt ru pl cs sv da fi tr ar zh ja ko hi deu ger eng fra fre spa ita nld por rus
"""
_SOURCE = ("source", "src", "quelle", "input", "original")
_TARGET = ("target", "tgt", "trg", "ziel", "output", "translation", "übersetzung", "reference", "ref")
_NOUNS = "sentence satz text texts word words wort wörter passage passages"
_HEADINGS = frozenset([*_LANGUAGES.split(), *_SOURCE, *_TARGET, *_NOUNS.split()])
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_MOST_TITLE_ROWS = 5


class Row(NamedTuple):
    line: int
    cells: list[str]


def _heading(cell: str) -> set[str]:
    """The words of a cell that names a column, as `source`, `German text` and `de-DE` do; of any other, none."""
    words = set(re.findall(r"[^\W_]+", cell.lower()))
    return words if words <= _HEADINGS and not cell.rstrip().endswith((".", "!", "?")) else set()


def _named_columns(header: Row) -> list[int]:
    """Where the source and the target are, if the header says so."""
    found = [[at for at, cell in enumerate(header.cells) if _heading(cell) & set(role)] for role in (_SOURCE, _TARGET)]
    return found[0] + found[1] if len(found[0]) == len(found[1]) == 1 and found[0] != found[1] else []


def two_columns(path: Path, lines: list[str]) -> tuple[list[Row], list[str]]:
    """The rows of a table of sources and targets, and notes on the lines above them that were skipped."""
    rows = [Row(line, _trimmed(cells)) for line, cells in _cells(path, lines) if any(map(str.strip, cells))]
    titles = next((place for place, row in enumerate(rows[: _MOST_TITLE_ROWS + 1]) if len(row.cells) > 1), 0)
    notes = [f"Skipped line {row.line} as a title: {row.cells[0][:60]!r}." for row in rows[:titles]]
    rows = rows[titles:]
    columns, width = [0, 1], 2
    if rows and ((named := _named_columns(rows[0])) or all(map(_heading, rows[0].cells))):
        header, *rows = rows
        if named:
            columns, width = named, len(header.cells)
        notes.append(f"Skipped line {header.line} as a header; the column {header.cells[columns[0]]!r} is the source.")
    for row in rows:
        if len(row.cells) > width:
            raise SeqdeckError(
                f"{path}, line {row.line}: {len(row.cells)} columns, where {width} were expected. Quote a cell that "
                "holds the separator; or remove the other columns, or add a header that names `source` and `target`."
            )
    return [Row(row.line, ["".join(row.cells[at : at + 1]) for at in columns]) for row in rows], notes


def is_table(path: Path, lines: list[str]) -> bool:
    """Whether nearly every line has columns. Commas count only in a file that is named as CSV: prose has them too."""
    head = [line for line in lines[:500] if line.strip()]
    if 2 * sum("\t" in line.strip() for line in head) > len(head):
        return True
    return ".csv" in map(str.lower, path.suffixes) and any(2 * _fit(head, one)[0] > len(head) for one in ";,")


def _trimmed(cells: list[str]) -> list[str]:
    cells = [" ".join(cell.split()) for cell in cells]
    while not cells[-1]:
        cells.pop()
    return cells


def _cells(path: Path, lines: list[str]) -> list[Row]:
    if lines and re.fullmatch("sep=.", lines[0]):  # Excel's hint
        lines = ["", *lines[1:]]
    head = [line for line in lines[:500] if line.strip()]
    if 2 * sum("\t" in line for line in head) >= len(head):
        return _tab_separated(path, lines)
    fit = {one: _fit(head, one) for one in ";,"}
    separator = max(fit, key=lambda one: fit[one])
    is_csv = ".csv" in (suffix.lower() for suffix in path.suffixes)
    if not (is_csv and any(separator in line for line in head)) and fit[separator][0] < 0.9 * len(head):
        raise SeqdeckError(
            f"{path}, line {lines.index(next(line for line in head if chr(9) not in line)) + 1}: expected a source and "
            "a target with a tab, a comma or a semicolon between them. For two parallel files, name both."
        )
    return _parsed(path, lines, separator)


def _fit(lines: list[str], separator: str) -> tuple[int, bool]:
    """How many of the lines agree on a number of columns, and whether that is two."""
    rows = csv.reader((line[:10_000].replace("\r", " ").rstrip(separator) for line in lines), delimiter=separator)
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return max(((count, width == 2) for width, count in widths.items()), default=(0, False))


def _tab_separated(path: Path, lines: list[str]) -> list[Row]:
    """Quotes in a TSV are text, unless a spreadsheet wrote it: then every quote is in a well-quoted cell."""
    rows = [Row(number, line.split("\t")) for number, line in enumerate(lines, 1)]
    cells = [cell for row in rows for cell in row.cells if cell.strip()]
    quoted = [cell for cell in cells if '"' in cell]
    if all(map(_QUOTED.fullmatch, quoted)) and (len(quoted) == len(cells) or any('""' in cell for cell in quoted)):
        return _parsed(path, lines, "\t")
    if any(len(row.cells) == 1 and '"' in row.cells[0] for row in rows):  # perhaps part of a cell of several lines
        with suppress(SeqdeckError):
            parsed = _parsed(path, lines, "\t")
            if sum(len(row.cells) > 1 for row in parsed) == sum(len(row.cells) > 1 for row in rows):
                return parsed
    return rows


def _parsed(path: Path, lines: list[str], separator: str) -> list[Row]:
    """A cell may run over several lines, but not over what looks like other rows: that is a stray quote."""
    reader = csv.reader(
        (line.replace("\r", " ") + "\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True
    )
    rows, line = [], 1
    try:
        for cells in reader:
            if any(separator in cell.partition("\n")[0] and cell.count("\n") > 0 and len(cells) != 2 for cell in cells):
                raise csv.Error
            rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise SeqdeckError(
            f"{path}, line {line}: a quote opens a cell and does not close it. "
            "Double the quotes inside a quoted cell, or save the table with tabs."
        ) from error
    return rows

"""Tables as spreadsheets and people save them: any of three separators, quoted or not, under a title or a header."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

from engine.errors import SeqdeckError

_LANGUAGES = """
    german deutsch english englisch french französisch français spanish spanisch español italian italiano dutch
    nederlands portuguese russian polish czech swedish danish finnish turkish arabic chinese japanese korean hindi
    de en fr es it nl pt ru pl cs sv da fi tr ar zh ja ko hi deu ger eng fra fre spa ita nld por rus
"""
_ROLES = """
    source src quelle input original target tgt trg ziel output translation übersetzung reference ref sentence satz
    text texts word words wort wörter passage passages
"""
_HEADINGS = frozenset((_LANGUAGES + _ROLES).split())
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_MOST_TITLE_ROWS = 5


class Row(NamedTuple):
    line: int
    cells: list[str]


def is_heading(cell: str) -> bool:
    """Whether a cell names a column, as `source`, `German text` and `de-DE` do."""
    words = re.findall(r"[^\W_]+", cell.lower())
    return bool(words) and not cell.rstrip().endswith((".", "!", "?")) and set(words) <= _HEADINGS


def two_columns(path: Path, lines: list[str]) -> tuple[list[Row], list[str]]:
    """The rows of a table of sources and targets, and notes on the lines above them that were skipped."""
    rows = [Row(line, _trimmed(cells)) for line, cells in _cells(path, lines) if any(map(str.strip, cells))]
    titles = next((place for place, row in enumerate(rows[: _MOST_TITLE_ROWS + 1]) if len(row.cells) > 1), 0)
    notes = [f"Skipped line {row.line} as a title: {row.cells[0][:60]!r}." for row in rows[:titles]]
    rows = rows[titles:]
    if rows and all(map(is_heading, rows[0].cells)):
        notes.append(f"Skipped line {rows[0].line} as a header; the first column, {rows[0].cells[0]!r}, is the source.")
        rows = rows[1:]
    for row in rows:
        if len(row.cells) > 2:
            raise SeqdeckError(
                f"{path}, line {row.line}: {len(row.cells)} columns, where a source and a target make 2. "
                "Remove the others, or quote a cell that holds the separator."
            )
    return [Row(row.line, [*row.cells, ""][:2]) for row in rows], notes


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
    fit = {
        one: sum(len(cells) > 1 and not any(cells[2:]) for cells in csv.reader(_short(head), delimiter=one))
        for one in ";,"
    }
    separator = max(fit, key=lambda one: fit[one])
    is_csv = ".csv" in (suffix.lower() for suffix in path.suffixes)
    if not (is_csv and any(separator in line for line in head)) and fit[separator] < 0.9 * len(head):
        raise SeqdeckError(
            f"{path}, line {lines.index(next(line for line in head if chr(9) not in line)) + 1}: expected a source and "
            "a target with a tab, a comma or a semicolon between them. For two parallel files, name both."
        )
    return _parsed(path, lines, separator)


def _short(lines: list[str]) -> list[str]:
    return [line[:10_000].replace("\r", " ") for line in lines]


def _tab_separated(path: Path, lines: list[str]) -> list[Row]:
    """Quotes in a TSV are text, unless a spreadsheet wrote it: then every quote is in a well-quoted cell."""
    rows = [Row(number, line.split("\t")) for number, line in enumerate(lines, 1)]
    cells = [cell for row in rows for cell in row.cells if cell.strip()]
    quoted = [cell for cell in cells if '"' in cell]
    if all(map(_QUOTED.fullmatch, quoted)) and (len(quoted) == len(cells) or any('""' in cell for cell in quoted)):
        return _parsed(path, lines, "\t")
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

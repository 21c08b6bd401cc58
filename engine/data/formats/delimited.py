"""TSV and CSV as spreadsheets and people save them: any of three separators, quoted or not."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from seqdeck.engine.data.formats.table import Row, Table
from seqdeck.engine.data.user_file import UserFile
from seqdeck.engine.errors import SeqdeckError

SUFFIXES = (".tsv", ".csv")
_CELL = r'(?:"(?:[^"]|"")*+"|[^"\t]*+)'
_WELL_QUOTED = re.compile(rf"{_CELL}(?:\t{_CELL})*")
_HINT = re.compile("sep=.")  # Excel's
_FORMULA = re.compile(r"'*\s*[-=+@]")


def has_columns(file: UserFile) -> bool:
    """Commas count only in a file that is named as a table: prose has them too."""
    if 2 * sum("\t" in line.strip() for line in file.head) > len(file.head):
        return True
    return file.suffix in SUFFIXES and any(2 * _fit(file.head, one)[0] > len(file.head) for one in ";,")


def is_one_column(file: UserFile) -> bool:
    return file.suffix == ".csv" and not has_columns(file) and not _fit(file.head, ",")[0]


def read(file: UserFile) -> Table:
    head = [line for line in file.head if not _HINT.fullmatch(line)]
    if 2 * sum("\t" in line for line in head) >= len(head):
        return Table(file, _tab_separated(file))
    fit = {one: _fit(head, one) for one in ",;"}
    separator = ";" if fit[";"] >= fit[","] and 3 * fit[";"][0] >= len(head) else ","
    if file.suffix != ".csv" and fit[separator][0] < 0.9 * len(head):
        number = next(number for number, line in _lines(file) if line.strip() and "\t" not in line)
        raise not_a_table(file, f"line {number}")
    return Table(file, _parsed(file, separator), may_split_cells=True)


def not_a_table(file: UserFile, location: str) -> SeqdeckError:
    return SeqdeckError(
        f"{file}, {location}: expected a source and a target with a tab, a comma or a semicolon between them. "
        "For two parallel files, name both."
    )


def written(rows: Iterable[Sequence[str | float]], separator: str) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    writer = csv.writer(out := io.StringIO(), delimiter=separator, lineterminator="\n")
    for row in rows:
        writer.writerow([f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row])
    return out.getvalue()


def _lines(file: UserFile) -> Iterator[tuple[int, str]]:
    return ((number, "" if number == 1 and _HINT.fullmatch(line) else line) for number, line in file.lines())


def _fit(lines: list[str], separator: str) -> tuple[int, bool]:
    """How many of the lines agree on a number of columns, and whether that is two."""
    texts = (line[:10_000].replace("\r", " ").rstrip(separator) for line in lines)
    widths: Counter[int] = Counter()
    with suppress(csv.Error):  # a stray quote makes one endless cell
        widths.update(len(cells) for cells in csv.reader(texts, delimiter=separator) if len(cells) > 1)
    return max(((count, width == 2) for width, count in widths.items()), default=(0, False))


def _tab_separated(file: UserFile) -> Iterator[Row]:
    """Quotes in a TSV are text, unless a spreadsheet wrote it: then every quote is in a well-quoted cell."""
    well_quoted, all_quoted, doubles, may_wrap, wide = True, True, False, False, 0
    for _, line in _lines(file):
        wide += "\t" in line
        if '"' not in line:
            all_quoted = all_quoted and not line.strip()
            continue
        cells = [cell for cell in line.split("\t") if cell.strip()]
        well_quoted = well_quoted and bool(_WELL_QUOTED.fullmatch(line))
        all_quoted = all_quoted and all('"' in cell for cell in cells)
        doubles = doubles or '""' in line
        may_wrap = may_wrap or "\t" not in line  # perhaps part of a cell of several lines
    if well_quoted and (all_quoted or doubles):
        return _parsed(file, "\t")
    if may_wrap:
        with suppress(SeqdeckError):
            if sum(len(row.cells) > 1 for row in _parsed(file, "\t")) == wide:
                return _parsed(file, "\t")
    return (Row(number, line.split("\t")) for number, line in _lines(file))


def _parsed(file: UserFile, separator: str) -> Iterator[Row]:
    """A cell may run over several lines, but not over what looks like other rows: that is a stray quote."""
    lines = (line.replace("\r", " ") + "\n" for _, line in _lines(file))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line, width = 1, 0
    try:
        for cells in reader:
            wraps = any("\n" in cell and separator in cell.partition("\n")[0] for cell in cells)
            if wraps and len(cells) != (width or 2):
                raise csv.Error
            yield Row(line, cells)
            line, width = reader.line_num + 1, len(cells) or width
    except csv.Error as error:
        raise SeqdeckError(
            f"{file}, line {line}: a quote opens a cell and does not close it. "
            "Double the quotes inside a quoted cell, or save the table with tabs."
        ) from error

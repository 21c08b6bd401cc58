"""The sources and targets in a table, under whatever title and header it has."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Literal

from seqdeck.engine.data.columns import COUNTERS, SOURCE, TARGET, Columns, ambiguous, heading, is_header, shown
from seqdeck.engine.data.formats.delimited import not_a_table
from seqdeck.engine.data.formats.table import Row, Table
from seqdeck.engine.errors import SeqdeckError, UsageError

Wanted = Literal["pairs", "sources", "texts"]  # `sources` are those of a table that may also have targets
_MOST_TITLE_ROWS = 5


def picked(table: Table, columns: Columns | None, wanted: Wanted) -> Iterator[Row]:
    """Each row as its source and, for pairs, its target."""
    rows = (row for row in table.rows if table.names is not None or any(map(str.strip, row.cells)))
    top = list(islice(rows, 200))
    if not top:
        return
    if columns and wanted == "pairs" and not columns.target:
        raise UsageError("--columns needs a source and a target here, such as 1,2.")
    names = table.names
    if names is None:
        names, top = _under_header(table, top, columns)
    if not top:
        return
    width = len(names) if names else len(top[0].cells)
    if columns:
        source, target = columns.among(table.file, names, max(width, *(len(row.cells) for row in top)), top[0].cells)
    else:
        source, target, width = _evident(table, names, top, wanted)
    if names and not columns:
        chosen = [repr(names[at]) for at in [*source, target] if at is not None and at < len(names)]
        table.file.note(f"Read {' → '.join(chosen if wanted == 'pairs' else chosen[:1])}. --columns chooses otherwise.")
    checks_width = table.may_split_cells or not columns
    for row in chain(top, rows):
        if checks_width and len(row.cells) > width and any(map(str.strip, row.cells[width:])):
            raise SeqdeckError(
                f"{table.file}, {table.unit} {row.line}: {len(row.cells)} columns, where {width} were expected "
                f"({shown(row.cells)}). Quote a cell that holds the separator, or add --columns 1,2 or the like."
            )
        cells = row.cells + [""] * (max(*source, target or 0) + 1 - len(row.cells))
        text = cells[source[0]] if len(source) == 1 else " ".join(filter(None, (cells[at].strip() for at in source)))
        yield Row(row.line, [text, cells[target]] if wanted == "pairs" and target is not None else [text])


def _filled(cells: Sequence[str]) -> list[int]:
    return [at for at, cell in enumerate(cells) if cell.strip()]


def _under_header(table: Table, top: list[Row], columns: Columns | None) -> tuple[list[str] | None, list[Row]]:
    """The names in the header, if there is one, and the rows after it."""
    titles = next((at for at, row in enumerate(top[: _MOST_TITLE_ROWS + 1]) if len(_filled(row.cells)) > 1), 0)
    for row in top[:titles]:
        table.file.note(f"Skipped {table.unit} {row.line} as a title: {''.join(row.cells).strip()[:60]!r}.")
    first = [cell.strip() for cell in top[titles].cells]
    if columns and columns.are_named:
        has_header = columns.are_in(first)
    elif columns:
        asked = [first[int(one) - 1] for one in columns.all if 0 < int(one) <= len(first)]
        has_header = is_header(first) or bool(_roles(first)) or (len(asked) > 1 and is_header(asked))
    else:
        has_header = is_header(first) or bool(_roles(first))
    if not has_header:
        return None, top[titles:]
    table.file.note(f"Skipped {table.unit} {top[titles].line} as a header.")
    return first, top[titles + 1 :]


def _having(role: set[str], names: Sequence[str]) -> list[int]:
    return [at for at, name in enumerate(names) if heading(name.rpartition(".")[2] or name) & role]


def _roles(names: Sequence[str]) -> list[int]:
    """Where the source and the target are, if the names say so."""
    source, target = _having(SOURCE, names), _having(TARGET, names)
    return source + target if len(source) == len(target) == 1 and source != target else []


def _evident(
    table: Table, names: list[str] | None, top: list[Row], wanted: Wanted
) -> tuple[list[int], int | None, int]:
    """The source, the target and the table's width, where there is only one way to read it."""
    if names:
        found = [at for at, name in enumerate(names) if name.lower() not in COUNTERS]
        nested = sorted((at for at in found if names[at].startswith("translation.")), key=names.__getitem__)
        texts = _having({"text", "tokens"}, names) if wanted != "pairs" else []
        found = (texts if len(texts) == 1 else []) or _roles(names) or nested or found
        width = len(names)
    else:  # spreadsheets keep empty columns around the data
        found = _filled(top[0].cells)
        if len(found) == 1:
            found = sorted({at for row in top for at in _filled(row.cells)})
        width = found[-1] + 1
        if any(_filled(row.cells)[0] < found[0] for row in top):
            found = list(range(width))
    position = f"{table.unit} {top[0].line}"
    if len(found) == 1 and wanted != "pairs":
        return found, None, width
    if len(found) == 2 and wanted != "texts":
        if wanted == "sources" and not names:
            table.file.note("Read the first column. --columns chooses otherwise.")
        return found[:1], found[1], width
    if len(found) < 2 and table.names is None and table.unit == "line":
        raise not_a_table(table.file, position)
    typed = [names[at] if names and names[at] else str(at + 1) for at in (found if found[1:] else [0, 0]) if found]
    example = shlex.quote(",".join(typed[: 2 if wanted == "pairs" else 1]) or "1,2")
    count = len(names) if names else width
    why = f"{count} columns" if count != 1 else "1 column"
    raise ambiguous(f"{table.file}, {position}", why, names or top[0].cells[:width], example)

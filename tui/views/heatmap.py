"""Heat maps, in shades that read without colour. Each cell carries its place, for the mouse."""

import math
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.console import Console, ConsoleOptions, RenderResult
from rich.style import Style
from rich.text import Text

from seqdeck.engine.probing.figures import Figure, Grid, Scale, pooled
from seqdeck.tui.terminal.printing import printable
from seqdeck.tui.terminal.styled import text

_STEPS = (0.05, 0.15, 0.3, 0.6)  # of the scale's top
_SHADES, _NEGATIVE_SHADES = "·░▒▓█", "·--=≡"
_LABEL = 14  # the most of a row's name that is shown
_TEXT = 18  # and of a cell's text
_DEPTH = 4  # the most lines over which the columns' names are staggered
_TILE = (10, 24)  # the most lines and columns of one of many maps


def shade(share: float) -> tuple[str, str]:
    """A character and its style."""
    level = bisect(_STEPS, abs(share))
    if not level:
        return _SHADES[0], "dim"
    return (_SHADES[level], "cyan") if share > 0 else (_NEGATIVE_SHADES[level], "magenta")


def legend(scale: Scale) -> Text:
    """Each shade with the value from which it is used."""
    shares, sign = list(_STEPS), ""
    if scale.signed and scale.share:
        shares[:0] = -_STEPS[3], -_STEPS[2], -_STEPS[0]
    elif scale.signed:  # the cells hold numbers, with their signs
        sign = "±"
    keys = (Text.assemble(shade(share), (f" {sign}{scale.label(share * scale.top)}", "dim")) for share in shares)
    return Text("  ").join([*keys, text(scale.about, "dim")])


def _cut(name: str, most: int) -> str:
    name = printable(name)
    return name if cell_len(name) <= most else set_cell_size(name, most - 1).rstrip() + "…"


class Band(NamedTuple):
    """As many columns as fit across."""

    columns: range
    widths: Sequence[int]
    depth: int  # the lines that their names take
    overhang: int = 0  # of the last names, beyond their columns


@dataclass(frozen=True)
class HeatMap:
    """With a `height` it fits that, and shows the part that has the `cursor`. Else it goes on in bands below."""

    grid: Grid
    scale: Scale
    cursor: tuple[int, int] | None = None
    height: int | None = None
    most: tuple[int, int] | None = None  # rows and bands

    def _label_width(self, width: int) -> int:
        return min(_LABEL if width < 60 else 2 * _LABEL, max(map(cell_len, self.grid.rows)))

    def bands(self, width: int) -> list[Band]:
        grid, count = self.grid, len(self.grid.columns)
        margin = max(map(cell_len, grid.margin), default=-1) + 1
        room = max(4, width - self._label_width(width) - 2 - margin)
        if grid.texts:
            cells = [min(_TEXT, max(map(cell_len, column))) + 2 for column in zip(*grid.texts, strict=True)]
            widths = [max(cell, cell_len(name)) + 2 for cell, name in zip(cells, grid.columns, strict=True)]
            return list(_filled(widths, room + 2))
        lengths = [min(_LABEL, cell_len(name)) for name in grid.columns]
        widths = [max(2, length) + 1 for length in lengths]
        if max(lengths) == 1:
            return list(_filled([2] * count, room))
        if sum(widths) <= room:
            return [Band(range(count), widths, 1)]
        for cell in range(8, 1, -1):
            depth = min(_DEPTH, math.ceil((max(lengths) + 1) / cell))
            if (end := max(at * cell + max(cell, length) for at, length in enumerate(lengths))) <= room:
                return [Band(range(count), [cell] * count, depth, end - cell * count)]
        depth = min(_DEPTH, math.ceil((max(lengths) + 1) / 3))
        return [band._replace(depth=depth, overhang=5) for band in _filled([3] * count, room - 5)]

    def window(self, width: int) -> tuple[range, Band]:
        """The rows and the columns that fit. They change only when the cursor leaves them."""
        row, column = self.cursor or (0, 0)
        band = next(band for band in self.bands(width) if column in band.columns)
        count, room = len(self.grid.rows), max(1, (self.height or 0) - band.depth)
        first = max(0, min(row // room * room, count - room))
        return range(first, min(count, first + room)), band

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width = options.max_width
        if self.height:
            yield from self._lines(*self.window(width), width)
            return
        bands, rows = self.bands(width), range(len(self.grid.rows))
        most_rows, most_bands = self.most or (len(rows), len(bands))
        last = 0
        for band in bands[:most_bands]:
            values = self.grid.values[:, band.columns.start : band.columns.stop]
            if shown := [row for row in rows[:most_rows] if len(bands) == 1 or self.grid.texts or values[row].any()]:
                if last:
                    yield Text()
                yield from self._lines(shown, band, width)
                last = band.columns.stop
        if len(rows) > most_rows or len(bands) > most_bands:
            seen = f"{len(rows[:most_rows])} of {len(rows)} rows and {last} of {len(self.grid.columns):,} columns"
            yield text(f"The first {seen}. The app's Probe tab and `seqdeck probe` show them all.", "dim")

    def _lines(self, rows: Sequence[int], band: Band, width: int) -> Iterator[Text]:
        label, grid = self._label_width(width), self.grid
        headings = self._headings(band)
        if grid.margin:
            headings[-1].pad_right(sum(band.widths) + band.overhang + 1 - cell_len(headings[-1].plain))
            headings[-1].append(grid.margin[0], "dim")
        for heading in headings:
            yield Text.assemble(" " * (label + 2), heading, no_wrap=True)
        for row in rows:
            here, name = self.cursor is not None and row == self.cursor[0], _cut(grid.rows[row], label)
            line = Text(" " * (label - cell_len(name)), no_wrap=True)
            line.append(name, self._style("bold reverse" if here else "", row=row)).append(" ▸" if here else "  ")
            for column, cell in zip(band.columns, band.widths, strict=True):
                line.append_text(self._cell(row, column, cell))
            if grid.margin:
                line.append(" " * (band.overhang + 1)).append(grid.margin[row + 1], "dim")
            line.rstrip()
            yield line

    def _style(self, style: str, **place: int) -> Style | str:
        return Style.parse(style or "none") + Style(meta=place) if self.cursor else style

    def _cell(self, row: int, column: int, width: int) -> Text:
        share = self.grid.values[row, column] / self.scale.top
        mark, style = shade(share)
        here, cell = self.cursor == (row, column), Text(style=self._style("", row=row, column=column))
        if self.grid.texts:
            cell.append(shade(abs(share))[0], style).append(" ")
            cell.append(_cut(self.grid.texts[row][column], _TEXT), "reverse" if here else "")
        else:
            filled = 1 if mark == _SHADES[0] else width if width <= 2 else width - 1
            cell.append(mark * filled, style)
        cell.pad_right(width - cell_len(cell.plain))
        return cell

    def _headings(self, band: Band) -> list[Text]:
        """Names that are wider than their columns take turns over several lines. Each begins where its column does."""
        lines, start, room = [Text() for _ in range(band.depth)], 0, sum(band.widths) + band.overhang
        for at, (column, width) in enumerate(zip(band.columns, band.widths, strict=True)):
            own = at % band.depth
            name = _cut(self.grid.columns[column], max(1, min(_LABEL, width * band.depth - 1, room - start)))
            here = self.cursor is not None and column == self.cursor[1]
            for line in lines[own:]:
                if (gap := start - cell_len(line.plain)) > 0 or not line:
                    line.append(" " * gap)
                    if line is lines[own]:
                        line.append(name, self._style("bold reverse" if here else "", column=column))
                    else:
                        line.append("╎", "dim")
            start += width
        return lines


def _filled(widths: Sequence[int], room: int) -> Iterator[Band]:
    first, used = 0, 0
    for at, width in enumerate(widths):
        if used and used + width > room:
            yield Band(range(first, at), widths[first:at], 1)
            first, used = at, 0
        used += width
    yield Band(range(first, len(widths)), widths[first:], 1)


@dataclass(frozen=True)
class Tiles:
    """Many small maps side by side, as many to a line as the figure has, or a whole part of that."""

    figure: Figure

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        grids, room = self.figure.grids, options.max_width + 2
        rows, columns = (max(grid.values.shape[axis] for grid in grids) for axis in (0, 1))
        title = max(cell_len(grid.title) for grid in grids)
        least = max(title, min(columns, 11)) + 2
        per_row = self.figure.per_row
        per_row = max(
            count for count in range(1, per_row + 1) if count == 1 or (per_row % count == 0 and count * least <= room)
        )
        width = max(1, min(_TILE[1], room // per_row - 2))
        cell = 2 if 2 * columns <= width else 1
        slot = max(title, min(width, cell * columns)) + 2
        if per_row == self.figure.per_row:  # several layers of few heads share a line
            per_row *= max(1, room // (slot * per_row))
        for start in range(0, len(grids), per_row):
            maps = [pooled(grid.values, _TILE[0], width) for grid in grids[start : start + per_row]]
            lines = [Text(no_wrap=True) for _ in range(max(map(len, maps)) + 1)]
            for index, values in enumerate(maps, start):
                drawn = [text(grids[index].title, "bold")]
                for row in (values / self.figure.scale.top).tolist():
                    shades = (shade(share) for share in row)
                    drawn.append(
                        Text.assemble(
                            *((("· "[:cell] if mark == "·" else mark * cell), style) for mark, style in shades)
                        )
                    )
                for line, part in zip(lines, [*drawn, *[Text()] * len(lines)], strict=False):
                    line.pad_right((index - start) * slot - cell_len(line.plain))
                    line.append_text(Text.assemble(part, style=Style(meta={"tile": index})))
            yield from lines
            yield Text()
        merged = " A cell is the greatest of several." if rows > _TILE[0] or columns > width else ""
        yield text(f"Tokens run down, and what they look at runs across.{merged}", "dim")

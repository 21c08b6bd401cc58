"""A line plot in Braille dots, with a legend and two scales that read without colour."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rich.text import Text

from seqdeck.tui.app import scales
from seqdeck.tui.terminal.styled import text

_BRAILLE = 0x2800
_DOT_BITS = np.array([[0x40, 0x80], [0x04, 0x20], [0x02, 0x10], [0x01, 0x08]])  # (row from the bottom, column)
_COLUMNS_PER_MARKER = 3


class Series(NamedTuple):
    name: str
    x: Sequence[float] | np.ndarray
    y: Sequence[float] | np.ndarray
    colour: str
    marker: str = ""  # drawn on measured points, so that lines differ by more than colour


@dataclass(frozen=True)
class Plot:
    """The x axis runs to `end` at least, so that plots side by side can share it. A `share` is shown in percent."""

    title: str
    lines: Sequence[Series]
    x_name: str = "step"
    end: float = 0
    log: bool = False
    share: bool = False

    def draw(self, width: int, height: int) -> list[Text]:
        legend = self._legend(width)
        rows = height - len(legend) - 2
        points = [self._points(line) for line in self.lines]
        if not any(len(x) for x, _ in points):
            return [*legend, text("Nothing to plot yet.", "dim")]
        if rows < 2:
            return legend
        low, high = self._range(np.concatenate([y for _, y in points]))
        whole = 0 if self.log else 1
        y_scale = scales.vertical(low, high, rows, most=whole if self.share else np.inf)
        y_values = [10**tick if self.log else tick for tick in y_scale.ticks]
        y_labels = dict(zip(y_scale.tick_cells, scales.labels(y_values, share=self.share), strict=True))
        gutter = max(map(len, [self.x_name, *y_labels.values()]))
        columns = width - gutter - 2
        if columns < 4:
            return legend
        x_scale = scales.horizontal(max(1, self.end, *(x.max() for x, _ in points if len(x))), columns)
        canvas = _Canvas(rows, columns)
        for line, (x, y) in zip(self.lines, points, strict=True):
            if len(x):
                canvas.add(line, x_scale.dots(x, 2), y_scale.dots(y, 4))
        body = [
            Text(y_labels.get(row, "").rjust(gutter) + ("┤" if row in y_labels else "│")) + canvas.row(row)
            for row in reversed(range(rows))
        ]
        return [*legend, *body, *self._x_axis(x_scale, gutter, columns)]

    def _legend(self, width: int) -> list[Text]:
        rows = [text(f"{self.title} (log)" if self.log else self.title)]
        for line in self.lines:
            if line.name:
                entry = text(f"{line.marker or '⠒'} {line.name}", line.colour)
                if rows[-1].cell_len + 2 + entry.cell_len <= width:
                    rows[-1] += Text("  ") + entry
                else:
                    rows.append(entry)
        return rows

    def _points(self, line: Series) -> tuple[np.ndarray, np.ndarray]:
        """Without those that have no place on the scale: NaN, infinity, and 0 on a log scale."""
        x, y = np.asarray(line.x, float), np.asarray(line.y, float)
        if self.log:
            x, y = x[y > 0], np.log10(y[y > 0])
        return x[np.isfinite(y)], y[np.isfinite(y)]

    def _range(self, heights: np.ndarray) -> tuple[float, float]:
        low, high = float(heights.min()), float(heights.max())
        if high - low > 1e-9 * max(abs(high), 1e-9):
            return low, high
        if self.log:  # a flat line has no range of its own
            return low - 1, high
        return min(0, low), 1 if self.share or high <= 0 else high

    def _x_axis(self, scale: scales.Scale, gutter: int, columns: int) -> list[Text]:
        cells = scale.tick_cells
        rule = "".join("┬" if column in cells else "─" for column in range(columns))
        names = self.x_name.ljust(gutter)
        for cell, label in zip(cells, scales.labels(scale.ticks), strict=True):
            start = min(gutter + 1 + cell - len(label) // 2, gutter + 1 + columns - len(label))
            if start > len(names):
                names = names.ljust(start) + label
        return [Text(f"{' ' * gutter}└{rule}"), Text(names)]


class _Canvas:
    """Cells of 4 by 2 dots. Row 0 is the lowest."""

    def __init__(self, rows: int, columns: int) -> None:
        self._bits = np.zeros((rows, columns), int)
        self._colours = np.full((rows, columns), "", object)
        self._markers: dict[tuple[int, int], tuple[str, str]] = {}

    def add(self, line: Series, x: np.ndarray, y: np.ndarray) -> None:
        """Join the dots. A column spans all the points that fall in it, so that no spike is lost."""
        bounds = np.arange(x.min(), x.max() + 2)
        edges, starts = np.interp(bounds - 0.5, x, y).round().astype(int), x.searchsorted(bounds)
        for at, column in enumerate(bounds[:-1].tolist()):
            heights = np.append(edges[at : at + 2], y[starts[at] : starts[at + 1]])
            for height in range(heights.min(), heights.max() + 1):
                self._bits[height // 4, column // 2] |= _DOT_BITS[height % 4, column % 2]
                self._colours[height // 4, column // 2] = line.colour
        if line.marker:
            _, spaced = np.unique(x // (2 * _COLUMNS_PER_MARKER), return_index=True)
            for point in (*spaced, y.argmin(), y.argmax(), -1):
                self._markers[y[point] // 4, x[point] // 2] = (line.marker, line.colour)

    def row(self, row: int) -> Text:
        drawn = Text()
        for column, bits in enumerate(self._bits[row]):
            dots = (chr(_BRAILLE + bits) if bits else " ", self._colours[row, column])
            drawn.append(*self._markers.get((row, column), dots))
        return drawn

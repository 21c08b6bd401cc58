"""Figures as SVG, on white, in colours that stay apart for the colour-blind. Users' text is only ever text in it."""

import html
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from seqdeck.engine.probing.figures import NUMERIC, Figure, Grid, Scale, pooled

_FONT = "'DejaVu Sans Mono', Menlo, Consolas, monospace"
_LETTER = 7.3  # pixels across, at the font's size of 12
_LINE = 18
_CELL = 22
_TILE = 84  # the longer side of one of many maps
_TILE_CELLS = 42
_MARGIN = 16
_WRAP = 720
_LONGEST_LABEL = 24
_LONGEST_CAPTION = 110
_INK, _FAINT, _RULE = "#1a1a1a", "#5f6368", "#d0d4d9"
_POSITIVE, _NEGATIVE = (8, 69, 148), (217, 95, 2)
_NOT_XML = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def svg(figures: Sequence[Figure]) -> str:
    """The figures, each below the last."""
    canvas = _Canvas()
    for figure in figures:
        _figure(canvas, figure)
    width, height = round(canvas.right + 2 * _MARGIN), round(canvas.top + _MARGIN)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="{_FONT}" font-size="12" role="img"><title>{_escaped(figures[0].title)}</title>'
        f'<rect width="{width}" height="{height}" fill="#fff"/>'
        f'<g transform="translate({_MARGIN} {_MARGIN})">\n{"".join(canvas.elements)}</g></svg>\n'
    )


def page(figures: Sequence[Figure]) -> str:
    """A page that needs no other file and runs no script. Pointing at a cell gives its value."""
    body = "".join(f"<figure>{svg([figure])}</figure>\n" for figure in figures)
    return (
        f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><title>{_escaped(figures[0].title)}</title>\n'
        "<style>body{background:#fff}figure{margin:1em;overflow-x:auto}</style></head>\n"
        f"<body>\n{body}</body></html>\n"
    )


def _escaped(text: str) -> str:
    """`$` too, which a notebook would take for the start of a formula."""
    return html.escape(_NOT_XML.sub("\ufffd", text)).replace("$", "&#36;")


def _width(text: str) -> float:
    return _LETTER * sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def _short(text: str, most: int = _LONGEST_LABEL) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _colour(share: float) -> str:
    full = _POSITIVE if share >= 0 else _NEGATIVE
    return "#" + "".join(f"{round(255 + (part - 255) * min(1, abs(share))):02x}" for part in full)


class _Canvas:
    def __init__(self) -> None:
        self.elements: list[str] = []
        self.top = 0.0  # where the next thing goes
        self.right = 0.0

    def text(self, x: float, y: float, text: str, fill: str = _INK, anchor: str = "start", more: str = "") -> None:
        """`y` is the middle of the line."""
        self.right = max(self.right, x + _width(text) * {"start": 1, "middle": 0.5, "end": 0}[anchor])
        self.elements.append(
            f'<text x="{x:.1f}" y="{y + 4:.1f}" fill="{fill}" text-anchor="{anchor}"{more}>{_escaped(text)}</text>\n'
        )

    def line(self, text: str, fill: str = _INK, more: str = "") -> None:
        self.text(0, self.top + _LINE / 2, text, fill, more=more)
        self.top += _LINE

    def box(self, x: float, y: float, size: tuple[float, float], fill: str, stroke: str = "", tip: str = "") -> None:
        self.right = max(self.right, x + size[0])
        edge = f'stroke="{stroke}"' if stroke else 'shape-rendering="crispEdges"'
        self.elements.append(
            f'<rect x="{x:.2f}" y="{y:.2f}" width="{size[0]:.2f}" height="{size[1]:.2f}" fill="{fill}" {edge}'
            + (f"><title>{_escaped(tip)}</title></rect>\n" if tip else "/>\n")
        )


def _figure(canvas: _Canvas, figure: Figure) -> None:
    canvas.line(figure.title, more=' font-weight="bold"')
    for line in figure.caption:
        canvas.line(_short(" ".join(line.split()), _LONGEST_CAPTION), _FAINT)
    canvas.top += _LINE / 2
    if figure.chips:
        _chips(canvas, figure.chips)
    if figure.table:
        _table(canvas, figure.table)
    if len(figure.grids) == 1:
        _legend(canvas, _heat_map(canvas, figure.grids[0], figure.scale), figure.scale)
    elif figure.grids:
        _tiles(canvas, figure)
        _legend(canvas, 0, figure.scale)
    canvas.top += _LINE


def _chips(canvas: _Canvas, chips: Sequence[tuple[str, str, bool]]) -> None:
    x = 0.0
    for token, number, unknown in chips:
        token, number = _short(token), f"{number} ?" if unknown else number
        width = max(_width(token), _width(number)) + 10
        if x and x + width > _WRAP:
            x, canvas.top = 0, canvas.top + _CELL + _LINE + 8
        canvas.box(x, canvas.top, (width, _CELL), _colour(-0.35 if unknown else 0.12), _RULE)
        canvas.text(x + width / 2, canvas.top + _CELL / 2, token, anchor="middle")
        canvas.text(x + width / 2, canvas.top + _CELL + _LINE / 2, number, _FAINT, "middle")
        x += width + 4
    canvas.top += _CELL + _LINE + 8
    canvas.line("Below each token is its id. ␣ is a space, and ? marks what the model does not know.", _FAINT)


def _table(canvas: _Canvas, rows: Sequence[Sequence[str]]) -> None:
    """The first row is the heading."""
    starts = np.cumsum([0, *(max(map(_width, column)) + 3 * _LETTER for column in zip(*rows, strict=True))]).tolist()
    for index, row in enumerate(rows):
        y, more = canvas.top + _LINE / 2, "" if index else ' font-weight="bold"'
        for at, cell in enumerate(row):
            if rows[0][at] in NUMERIC:
                canvas.text(starts[at + 1] - 3 * _LETTER, y, cell, anchor="end", more=more)
            else:
                canvas.text(starts[at], y, cell, more=more)
        canvas.top += _LINE
    canvas.top += _LINE / 2


def _heat_map(canvas: _Canvas, grid: Grid, scale: Scale) -> float:
    """Returns where its cells begin."""
    rows, columns = list(map(_short, grid.rows)), list(map(_short, grid.columns))
    texts = [list(map(_short, row)) for row in grid.texts]
    left = max(map(_width, rows)) + 8
    widths = [max(map(_width, column)) + 12 for column in zip(columns, *texts, strict=True)] if texts else []
    widths = widths or [_CELL] * len(columns)
    starts = (left + np.cumsum([0, *widths])).tolist()
    slanted = not texts and max(map(_width, columns)) > _CELL
    top = canvas.top + (max(map(_width, columns)) * 0.77 + 12 if slanted else _LINE)
    for name, x, width in zip(columns, starts, widths, strict=False):
        if slanted:
            x += width / 2
            canvas.text(x, top - 8, name, more=f' transform="rotate(-50 {x:.1f} {top - 8:.1f})"')
        else:
            canvas.text(x + width / 2, top - _LINE / 2, name, anchor="middle")
    shares = grid.values / scale.top
    for row, column in np.argwhere(np.abs(shares) >= 0.005).tolist():
        tip = f"{rows[row]}, {columns[column]}: {grid.values[row, column]:.3g}"
        canvas.box(starts[column], top + row * _CELL, (widths[column], _CELL), _colour(shares[row, column]), tip=tip)
    for row, name in enumerate(rows):
        y = top + (row + 0.5) * _CELL
        canvas.text(left - 8, y, name, anchor="end")
        for column in range(len(columns)):
            share, x = shares[row, column], starts[column] + widths[column] / 2
            if texts or share <= -0.15:  # a minus sign tells the two colours apart in grey
                written = texts[row][column] if texts else "−"
                canvas.text(x, y, written, "#fff" if share > 0.6 else _INK, "middle", ' pointer-events="none"')
    for row, note in enumerate(grid.margin):
        canvas.text(starts[-1] + 8, top + (row - 0.5) * _CELL, note, _FAINT)
    canvas.box(left, top, (starts[-1] - left, len(rows) * _CELL), "none", _RULE)
    canvas.top = top + len(rows) * _CELL
    return left


def _tiles(canvas: _Canvas, figure: Figure) -> None:
    maps = [pooled(grid.values, _TILE_CELLS, _TILE_CELLS) / figure.scale.top for grid in figure.grids]
    height, width = np.max([values.shape for values in maps], axis=0).tolist()
    size = _TILE / max(height, width)
    across = max(width * size, *(_width(_short(grid.title)) for grid in figure.grids)) + 12
    down = height * size + _LINE + 8
    for index, (grid, values) in enumerate(zip(figure.grids, maps, strict=True)):
        x, y = index % figure.per_row * across, canvas.top + index // figure.per_row * down + _LINE
        canvas.text(x, y - _LINE / 2, _short(grid.title), _FAINT)
        for row, column in np.argwhere(values >= 0.02).tolist():
            canvas.box(x + column * size, y + row * size, (size, size), _colour(values[row, column]))
        canvas.box(x, y, (values.shape[1] * size, values.shape[0] * size), "none", _RULE)
    canvas.top += -(-len(maps) // figure.per_row) * down
    canvas.line("In each map the tokens run down, and what they look at runs across.", _FAINT)


def _legend(canvas: _Canvas, left: float, scale: Scale) -> None:
    steps, width, low = 40, 160, -1 if scale.signed else 0
    top = canvas.top + 12
    left = max(left, _width(scale.label(low * scale.top)) / 2)
    for step, share in enumerate(np.linspace(low, 1, steps)):
        canvas.box(left + step * width / steps, top, (width / steps, 10), _colour(share))
    canvas.box(left, top, (width, 10), "none", _RULE)
    for at, share in enumerate(np.linspace(low, 1, 3)):
        canvas.text(left + at * width / 2, top + 20, scale.label(share * scale.top), _FAINT, "middle")
    canvas.text(left + width + 12, top + 5, scale.about, _FAINT)
    canvas.top = top + 28

import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from seqdeck.engine.probing.figures import Grid, Scale
from seqdeck.tui.views.heatmap import HeatMap

NAMES = st.lists(st.text("abcdefg猫", min_size=1, max_size=9), min_size=1, max_size=40)


def lines_of(heat_map, width):
    console = Console(file=io.StringIO(), width=width)
    return list(heat_map.__rich_console__(console, console.options))


def grid(rows, columns):
    margin = ["nats", *["1.00"] * len(rows)]
    return Grid(values=np.ones((len(rows), len(columns)), np.float32), rows=rows, columns=columns, margin=margin)


@given(NAMES, st.integers(44, 160))
def test_every_cell_is_drawn_once_and_no_line_is_too_long(columns, width):
    lines = lines_of(HeatMap(grid(["one", "two"], columns), Scale(""), cursor=(0, 0)), width)
    assert max(cell_len(line.plain) for line in lines) <= width
    places = [span.style.meta for line in lines for span in line.spans if not isinstance(span.style, str)]
    cells = sorted((place["row"], place["column"]) for place in places if len(place) == 2)
    assert cells == [(row, column) for row in (0, 1) for column in range(len(columns))]


@given(NAMES, NAMES, st.integers(6, 30), st.data())
def test_a_window_holds_the_cursor(rows, columns, height, data):
    cursor = data.draw(st.integers(0, len(rows) - 1)), data.draw(st.integers(0, len(columns) - 1))
    heat_map = HeatMap(grid(rows, columns), Scale(""), cursor, height)
    seen, band = heat_map.window(50)
    assert cursor[0] in seen and cursor[1] in band.columns and len(lines_of(heat_map, 50)) <= height


def test_names_read_across_and_begin_at_their_columns():
    names = ["Ich", "habe", "gestern", "meinen", "Bruder", "im", "Park", "gesehen", "und", "gewinkt"]
    values = np.eye(len(names), dtype=np.float32)
    lines = [one.plain for one in lines_of(HeatMap(Grid(values=values, rows=["x"] * 10, columns=names), Scale("")), 44)]
    for name, row in zip(names, lines[-10:], strict=True):
        assert any(heading.startswith(name, row.index("█")) for heading in lines[:-10])

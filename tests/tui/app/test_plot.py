"""Plots are read back from their characters, as a person would read them."""

import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from seqdeck.tui.app.curves import smoothed
from seqdeck.tui.app.plot import Plot, Series


def drawn(x, y, *, size=(39, 12), **how):
    return [row.plain for row in Plot("title", [Series("name", x, y, "green", "●")], **how).draw(*size)]


def ticks(rows):
    units = {"": 1, "k": 1000, "%": 0.01}
    found = ((at, re.match(r" *(\S+?)([k%]?)┤", row)) for at, row in enumerate(rows))
    return {at: float(tick[1]) * units[tick[2]] for at, tick in found if tick}


def test_nothing_and_all_stand_on_their_ticks():
    rows = drawn([0, 50, 100], [0, 0.5, 1], share=True)
    assert [row.split("┤")[0].strip() for row in rows[1:] if "●" in row] == ["100%", "50%", "0%"]


@given(
    st.lists(st.integers(0, 1000), min_size=1, max_size=40),
    st.sampled_from([1e-9, 1e-6, 1e-3, 1, 77, 1e4]),
    st.sampled_from([0, 1, 9000]),
    st.integers(6, 40),
    st.booleans(),
)
def test_the_extremes_are_marked_where_the_ticks_say(counts, unit, offset, height, log):
    y = [(count + offset + log) * unit for count in counts]
    rows = drawn(range(len(y)), y, size=(60, height), log=log)
    assert len(rows) == height and max(map(len, rows)) <= 60
    found = ticks(rows)
    assert len(set(found.values())) == len(found) >= 2
    position = np.log10 if log else float
    (top, high), *_, (bottom, low) = found.items()
    marked = [at for at, row in enumerate(rows) if at and "●" in row]
    for row, value in ((marked[0], max(y)), (marked[-1], min(y))):
        expected = bottom - (position(value) - position(low)) / (position(high) - position(low)) * (bottom - top)
        assert abs(row - expected) <= 0.75


def test_neighbours_end_at_the_same_step():
    short, long = drawn([0, 100], [1, 2], end=400), drawn([0, 400], [1, 2], end=400)
    assert short[-2:] == long[-2:]
    assert long[-1].split() == ["step", "0", "100", "200", "300", "400"]
    assert max(row.rfind("●") for row in short[1:]) == [found.start() for found in re.finditer("┬", short[-2])][1]


def test_a_spike_among_many_points_is_drawn():
    y = [0.0] * 20_000
    y[7777] = 8.0
    rows = [row.plain for row in Plot("title", [Series("", range(len(y)), y, "cyan")]).draw(39, 12)]
    assert next(row for row in rows if re.search("[⠁-⣿]", row)).lstrip().startswith("8┤")


def test_what_is_no_number_is_left_out():
    assert drawn([0, 1, 2, 3], [1, float("nan"), float("inf"), 2]) == drawn([0, 3], [1, 2])
    assert drawn([0], [0], log=True)[-1] == "Nothing to plot yet."


def test_smoothing_keeps_both_ends_and_says_so():
    line = smoothed(Series("training", range(100), [9, *[1, 2] * 49, 5], "cyan"))
    assert (line.name, line.y[0], round(line.y[-1], 9)) == ("training (mean)", 9, 5)

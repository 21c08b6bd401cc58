"""Learning curves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from textual_plot import HiResMode, PlotWidget

_MOST_POINTS = 80  # more than a terminal can tell apart


class Series(NamedTuple):
    x: Sequence[float]
    y: Sequence[float]
    colour: str
    marker: str = ""  # drawn on each point, so that lines differ by more than colour


def _thinned(values: Sequence[float]) -> np.ndarray:
    """Means of neighbouring values, which both smooths a long curve and keeps it cheap to draw."""
    edges = np.unique(np.linspace(0, len(values), _MOST_POINTS + 1).astype(int))
    return np.add.reduceat(np.asarray(values, float), edges[:-1]) / np.diff(edges)


class Curves(PlotWidget, can_focus=False):
    def __init__(self, *, id: str) -> None:
        super().__init__(id=id, allow_pan_and_zoom=False)

    def on_mount(self) -> None:
        self.margin_top, self.margin_bottom, self.margin_left = 0, 1, 7

    def draw(self, lines: Sequence[Series]) -> None:
        self.clear()
        for line in (line for line in lines if len(line.x)):
            x, y = _thinned(line.x), _thinned(line.y)
            self.plot(x, y, line_style=line.colour, hires_mode=HiResMode.BRAILLE)
            if line.marker:
                self.scatter(x, y, marker=line.marker, marker_style=line.colour)

"""Learning curves."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static
from textual_plot import HiResMode, NumericAxisFormatter, PlotWidget

from tui.styled import text

_MOST_READ = 2000  # events of a long history that are looked at
_MOST_DRAWN = 150


class Series(NamedTuple):
    name: str
    x: Sequence[float]
    y: Sequence[float]
    colour: str
    marker: str = ""  # drawn along the line, so that lines differ by more than colour


def series(name: str, events: Sequence[Any], x: str, y: str, colour: str, marker: str = "") -> Series:
    """Two fields of some events, where `y` may also name one of their figures."""
    some = events[:: -max(1, len(events) // _MOST_READ)][::-1]
    values = [getattr(event, y) if hasattr(event, y) else event.figures[y] for event in some]
    return Series(name, [getattr(event, x) for event in some], values, colour, marker)


def _means(values: Sequence[float], count: int) -> np.ndarray:
    edges = np.unique(np.linspace(0, len(values), count + 1).astype(int))
    return np.add.reduceat(np.asarray(values, float), edges[:-1]) / np.diff(edges)


def _smoothed(values: np.ndarray) -> np.ndarray:
    """A centred mean, which does not lag, over a window that narrows towards both ends, which so stay true."""
    places = np.arange(len(values))
    reach = np.minimum(np.minimum(places, places[::-1]), len(values) // 20 + 1)
    sums = np.concatenate([[0], values.cumsum()])
    return (sums[places + reach + 1] - sums[places - reach]) / (2 * reach + 1)


class _Ticks(NumericAxisFormatter):
    """Short labels, and on a log scale the values and not their logarithms."""

    log = False
    share = False

    def __init__(self, room: Callable[[], int]) -> None:
        self._room = room

    def get_ticks(self, min_: float, max_: float, max_ticks: int = 8) -> list[float]:
        """No more than there is room for, or the labels are written over each other."""
        ticks = super().get_ticks(min_, max_, max_ticks)
        return ticks[:: max(1, math.ceil(len(ticks) / max(2, self._room())))]

    def get_labels_for_ticks(self, ticks: Sequence[float]) -> list[str]:
        return [self._label(10**tick if self.log else tick) for tick in ticks]

    def _label(self, value: float) -> str:
        if self.share:
            return f"{100 * value:.4g}%"
        if abs(value) >= 10_000:
            return f"{value / 1000:.4g}k"
        value = float(f"{value:.2g}") if self.log else round(value, 9)
        return f"{value:.0e}" if 0 < abs(value) < 1e-4 else f"{value:.4g}"


class Curves(Vertical):
    def compose(self) -> ComposeResult:
        self._legend, self._plot = Static(classes="line"), PlotWidget(allow_pan_and_zoom=False)
        self._ticks = _Ticks(lambda: (self.size.height - 2) * 2 // 3)
        self._plot.can_focus = False
        yield self._legend
        yield self._plot

    def on_mount(self) -> None:
        self._plot.margin_top, self._plot.margin_bottom, self._plot.margin_left = 0, 1, 7
        self._plot.set_y_formatter(self._ticks)
        self._plot.set_x_formatter(_Ticks(lambda: self.size.width // 8))

    def draw(
        self, title: str, lines: Sequence[Series], *, log: bool = False, smooth: bool = False, share: bool = False
    ) -> None:
        names = (text(f"{line.marker or '⠒'} {line.name}", line.colour) for line in lines if line.name)
        self._legend.update(Text("  ").join([text(title + " (log)" * log), *names]), layout=False)
        self._ticks.log, self._ticks.share = log, share
        self._plot.clear()
        heights: list[float] = []
        for line in (line for line in lines if line.x):
            x, y = _means(line.x, _MOST_DRAWN), _means(line.y, _MOST_DRAWN)
            y = np.log10(np.maximum(y, 1e-6)) if log else y
            y = _smoothed(y) if smooth and not line.marker else y
            heights += [y.min(), y.max()]
            self._plot.plot(x, y, line_style=line.colour, hires_mode=HiResMode.BRAILLE)
            if line.marker:
                every = slice(None, None, -max(1, len(x) // 12))
                self._plot.scatter(x[every], y[every], marker=line.marker, marker_style=line.colour)
        low, high = min(heights, default=0), max(heights, default=0)
        if high - low > 1e-5:
            self._plot.set_ylimits(None, None)
        else:  # a flat line has no scale of its own
            self._plot.set_ylimits(*((0, 1) if share and not log else (low, low + (abs(low) or 1))))
        # The margin keeps the last tick's label from being cut short.
        self._plot.set_xlimits(0, 1.08 * max([10, *(line.x[-1] for line in lines if line.x)]))

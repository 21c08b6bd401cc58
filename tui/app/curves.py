"""Learning curves."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from rich.text import Text
from textual.widget import Widget

from seqdeck.tui.app.plot import Plot, Series


def series(name: str, events: Sequence[Any], x: str, y: str, colour: str, marker: str = "") -> Series:
    """Two fields of some events, where `y` may also name one of their metrics."""
    is_field = bool(events) and hasattr(events[0], y)
    values = map(attrgetter(y), events) if is_field else (event.metrics.get(y, np.nan) for event in events)
    return Series(name, np.fromiter(map(attrgetter(x), events), float), np.fromiter(values, float), colour, marker)


def smoothed(line: Series) -> Series:
    """A centred mean, which does not lag, over a window that narrows towards both ends, which so stay true."""
    x, y = np.asarray(line.x, float), np.asarray(line.y, float)
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    positions = np.arange(len(y))
    reach = np.minimum(np.minimum(positions, positions[::-1]), len(y) // 20)
    sums = np.concatenate([[0], y.cumsum()])
    means = (sums[positions + reach + 1] - sums[positions - reach]) / (2 * reach + 1)
    name = f"{line.name} (mean)" if line.name else "mean"
    return line._replace(name=name, x=x, y=means)


class Curves(Widget):
    ALLOW_SELECT = False
    _plot: Plot | None = None

    def draw(self, plot: Plot) -> None:
        self._plot = plot
        self.refresh()

    def render(self) -> Text:
        return Text("\n").join(self._plot.draw(*self.size) if self._plot else [])

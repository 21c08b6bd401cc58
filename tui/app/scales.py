"""A plot's axes: round ticks, each exactly on the row or in the column that its value is drawn in."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scale:
    """`start` is the value at the middle of the first cell, and each cell adds `per_cell`."""

    start: float
    per_cell: float
    ticks: Sequence[float]

    def dots(self, values: Sequence[float] | np.ndarray, dots_per_cell: int) -> np.ndarray:
        cells = (np.asarray(values, float) - self.start) / self.per_cell + 0.5
        return np.asarray(np.floor(cells * dots_per_cell + 1e-6), int)

    @property
    def tick_cells(self) -> list[int]:
        return [int(cell) for cell in self.dots(self.ticks, 1)]


def _round_steps(least: float) -> Iterator[float]:
    """1, 2, 5, 10, 20 and so on, over three powers of ten from that of `least`."""
    power = math.floor(math.log10(least))
    for exponent in range(power, power + 3):
        yield from (digit * 10.0**exponent for digit in (1, 2, 5))


def vertical(low: float, high: float, rows: int, most: float = math.inf) -> Scale:
    """Of the scales whose ticks are a whole number of rows apart, the one that the data fill best.

    Three ticks are better than two, and none is above `most`.
    """
    scales = []
    for step in _round_steps((high - low) / rows):
        for rows_apart in range(2 if rows > 4 else 1, min(rows, max(6, rows // 3))):
            per_cell = step / rows_apart
            first, last = (math.floor(value / per_cell + 0.5 + 1e-6) for value in (low, high))
            ticks = [row // rows_apart * step for row in range(first, first + rows) if row % rows_apart == 0]
            ticks = [tick for tick in ticks if tick <= most + step / 1000]
            if last - first < rows and len(ticks) >= 2:
                scales.append(Scale(first * per_cell, per_cell, ticks))
    plain = Scale(low, (high - low) / (rows - 1), [low, high])
    return min(scales, key=lambda scale: scale.per_cell * (1 if len(scale.ticks) > 2 else 1.3), default=plain)


def horizontal(end: float, columns: int) -> Scale:
    """From 0 to `end`, with whole numbers as ticks and room for their labels."""
    least = max(1, end / max(1, (columns - 1) / 7))
    step = next(step for step in _round_steps(least) if step >= least)
    return Scale(0, end / (columns - 1), [count * step for count in range(math.floor(end / step) + 1)])


def labels(values: Sequence[float], *, share: bool = False) -> list[str]:
    """With as few digits as tell the values apart and stay within a fiftieth of the gap between them."""
    factor, unit = 1.0, ""
    if share:
        factor, unit = 100, "%"
    elif 10_000 <= max(values) < 1e8:
        factor, unit = 0.001, "k"
    scaled = [value * factor for value in values]
    gap = min(np.diff(scaled), default=abs(scaled[0]))
    for digits in range(3, 18):
        if all(abs(float(f"{value:.{digits}g}") - value) <= gap / 50 for value in scaled):
            break
    rounded = [float(f"{value:.{digits}g}") for value in scaled]
    return [f"{value:.{max(digits, 6)}g}{unit}" if value or share else "0" for value in rounded]

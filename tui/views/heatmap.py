"""Attention as a heat map, in shades that read without colour."""

from bisect import bisect
from dataclasses import dataclass

import numpy as np
from rich.cells import cell_len, set_cell_size
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from seqdeck.engine.probing.attention import Attention
from seqdeck.tui.terminal.printing import printable
from seqdeck.tui.terminal.styled import text
from seqdeck.tui.views.probabilities import visible

_SHADES = "·░▒▓█"
_STEPS = (0.05, 0.15, 0.3, 0.6)
LEGEND = "  ".join(f"{shade} {step:.0%}+" for shade, step in zip(_SHADES[1:], _STEPS, strict=True))
_LABEL = 10
_MOST_ROWS = 48


def title(attention: Attention, layer: int | None, head: int | None) -> str:
    sizes = zip(("layer", "head"), (layer, head), attention.weights.shape, strict=False)
    return ", ".join(
        f"{name} {number or 1} of {count}" if number or count == 1 else f"all {name}s" for name, number, count in sizes
    )


def _window(size: int, room: int, around: int) -> range:
    first = min(max(0, around - room // 2), max(0, size - room))
    return range(first, min(size, first + room))


@dataclass(frozen=True)
class HeatMap:
    """Outputs run down and inputs across. With a `cursor`, the map fits its space and keeps that row in view."""

    attention: Attention
    layer: int | None = None
    head: int | None = None
    cursor: int | None = None
    height: int | None = None

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        weights = self.attention.of(self.layer, self.head)
        outputs, inputs = ([printable(visible(one)) for one in side] for side in self.attention[1:])
        label = min(_LABEL, max(map(cell_len, outputs))) + 2
        room = max(2, options.max_width - label)
        longest = max(map(cell_len, inputs))
        widths = [max(2, cell_len(name)) + 1 for name in inputs]
        if upright := longest == 1 or sum(widths) > room:
            widths = [2] * len(inputs)
        depth = min(longest, 8, max(1, (self.height or 99) // 3)) if upright else 1
        rows = _window(len(outputs), max(1, self.height - depth - 1) if self.height else _MOST_ROWS, self.cursor or 0)
        focus = int(weights[self.cursor].argmax()) if self.cursor is not None else 0
        columns = _window(len(inputs), room // 2, focus)
        if self.cursor is not None:
            row = weights[self.cursor]
            most = ", ".join(f"{inputs[at]} {row[at]:.0%}" for at in np.argsort(-row)[:3] if row[at] >= _STEPS[0])
            yield Text.assemble(("looks at ", "dim"), most or "all alike", no_wrap=True, overflow="ellipsis")
        for line in range(depth):
            heading = Text(" " * label, no_wrap=True)
            for column in columns:
                part = inputs[column][:depth].rjust(depth)[line] if upright else inputs[column]
                heading.append(
                    set_cell_size(part, widths[column]), "bold" if self.cursor is not None and column == focus else ""
                )
            yield heading
        for position in rows:
            here = position == self.cursor
            name = set_cell_size(outputs[position], label - 2).rstrip()
            shown = Text(" " * (label - 2 - cell_len(name)), no_wrap=True).append(name, "bold reverse" if here else "")
            shown.append(" ▸" if here else "  ")
            for column in columns:
                level, cell = bisect(_STEPS, weights[position, column]), widths[column]
                cells = _SHADES[level] * (cell if upright else cell - 1) if level else _SHADES[0]
                shown.append(cells.ljust(cell), "cyan" if level else "dim")
            yield shown
        if self.cursor is None and (len(rows) < len(outputs) or len(columns) < len(inputs)):
            seen = f"{len(rows)} of {len(outputs)} outputs and {len(columns)} of {len(inputs)} inputs"
            yield text(f"The first {seen}. The app's Probe tab walks through them all.", "dim")

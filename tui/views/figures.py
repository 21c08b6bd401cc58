"""A probe's figure on a terminal."""

import numpy as np
from rich.console import Group, RenderableType
from rich.text import Text

from seqdeck.engine.probing.figures import NUMERIC, Figure, Grid, Selection, figure, percent
from seqdeck.engine.probing.result import Probe
from seqdeck.tui.terminal.styled import table, text
from seqdeck.tui.views.heatmap import HeatMap, Tiles, legend
from seqdeck.tui.views.tags import Stacked


def drawn(probe: Probe, selection: Selection, most: tuple[int, int] | None = None) -> RenderableType:
    """Its title, the figure, and its legend. `most` bounds the rows of a map, and the bands that it is wrapped in."""
    shown = figure(probe, selection)
    parts = [text(shown.title, "bold"), body(probe, shown, most)]
    return Group(*parts, legend(shown.scale)) if shown.grids else Group(*parts)


def body(probe: Probe, shown: Figure, most: tuple[int, int] | None = None) -> RenderableType:
    parts: list[RenderableType] = []
    if probe.view == "info":
        parts += [text(" ".join(shown.caption), "dim"), ""]
    if shown.chips:
        parts.append(_chips(shown))
    if shown.table:
        listing = table(*shown.table[0], right=NUMERIC)
        for row in shown.table[1:]:
            listing.add_row(*map(text, row))
        parts += [listing, ""]
    if shown.grids:
        parts.append(Tiles(shown) if len(shown.grids) > 1 else HeatMap(shown.grids[0], shown.scale, most=most))
    if card := probe.details.get("card"):
        parts.append(text(card.strip()))
    return Group(*parts)


def _chips(shown: Figure) -> RenderableType:
    columns = [
        (text(token, "bold reverse red" if unknown else "bold"), text(f"{number}?" if unknown else number, "dim"))
        for token, number, unknown in shown.chips
    ]
    return Group(Stacked(columns), text("Below each token is its id. ␣ is a space, and ? marks the unknown.", "dim"))


def waiting(share: float, hint: str = "") -> Text:
    doing = f"Working: {share:.0%}" if share else "Working in PyTorch…"
    return text(f"{doing}  {hint}".strip(), "dim")


def reading(probe: Probe, grid: Grid, row: int, column: int | None) -> Text:
    """In words, what a cell holds; or with no column, the strongest cells of its row."""
    values, name = grid.values[row], grid.rows[row]
    if probe.view in ("attention", "why"):
        columns = np.argsort(-abs(values))[:3].tolist() if column is None else [column]
        if probe.view == "why":
            lead, cells = "gains nats from", [f"{grid.columns[at]} {probe.values[row, at]:+.2f}" for at in columns]
        else:
            lead, cells = "looks at", [f"{grid.columns[at]} {percent(values[at])}" for at in columns]
        return Text.assemble(
            text(name), (f" {lead} ", "dim"), text(", ".join(cells)), no_wrap=True, overflow="ellipsis"
        )
    assert column is not None
    if probe.view == "lens":
        said = (
            f"{grid.columns[column]} would write {grid.texts[row][column]}, and gives {name} {percent(values[column])}"
        )
    elif probe.view == "heads":
        change = f"{'loses' if values[column] >= 0 else 'gains'} {abs(values[column]):.3f} nats"
        said = f"without {name}, head {column + 1}, the answer {change}"
    else:
        said = f"{name}: {grid.columns[column]} is {grid.texts[row][column]}"
    return text(said)

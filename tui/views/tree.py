"""A beam search, drawn with its best path down the left and the others branching off."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from seqdeck.engine.probing.tree import Node
from seqdeck.tui.terminal.styled import text


def beams(root: Node, width: int) -> RenderableType:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(justify="right", style="dim", no_wrap=True, min_width=6)
    grid.add_column(overflow="fold")
    for score, line in _lines(root, "", ""):
        grid.add_row(f"{score:.2f}", line)
    return Group(text(f"Beam of {width}", "bold") + text(" · each line's log-probability so far", "dim"), grid)


def _lines(node: Node, lead: str, indent: str) -> Iterator[tuple[float, Text]]:
    while True:
        words = node.text
        while len(node.children) == 1:
            node = node.children[0]
            words += node.text
        alive = node.sort_key()[0] > -float("inf")
        if words:
            style = "bold" if not indent else "" if alive else "dim"
            yield node.score, Text.assemble((lead, "dim"), text(words.strip() or "␣", style), _fate(node))
        if not node.children:
            return
        for branch in node.children[:0:-1]:
            yield from _lines(branch, f"{indent}├ ", f"{indent}│ ")
        node, lead = node.children[0], indent


def _fate(node: Node) -> Text:
    if node.children:
        return Text()
    if node.rank is None:
        return text(f"  ✗ fell out at step {node.depth + 1}", "dim")
    return text(f"  ✓ finished, #{node.rank}" if node.finished else f"  … at the limit, #{node.rank}", "green")

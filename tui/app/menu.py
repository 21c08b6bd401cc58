"""A list to choose from, which shows its place without colour."""

from collections.abc import Sequence

from rich.segment import Segment
from rich.table import Table
from textual.strip import Strip
from textual.widgets import OptionList

from seqdeck.tui.terminal.styled import text

_WIDEST_NAME = 40


class Menu(OptionList):
    """Each choice is a name and a few words about it. Its style sheet leaves two columns for the marker."""

    def offer(self, choices: Sequence[tuple[str, str]]) -> None:
        width = min(_WIDEST_NAME, max((text(name).cell_len for name, _ in choices), default=0))
        rows = []
        for name, about in choices:
            row = Table.grid(padding=(0, 2))
            row.add_column(width=width if about else None, overflow="fold")
            row.add_column(overflow="fold")
            row.add_row(text(name), text(about, "dim"))
            rows.append(row)
        self.set_options(rows)

    def render_line(self, y: int) -> Strip:
        return marked_line(self, y)


def marked_line(menu: OptionList, y: int) -> Strip:
    """A line of any option list, with a marker in the margin of the highlighted option."""
    line = OptionList.render_line(menu, y)
    if menu.highlighted is None or menu._index_to_line.get(menu.highlighted) != y + menu.scroll_offset.y:
        return line
    style = next((segment.style for segment in line), None)
    return Strip([Segment("▸", style), *line.crop(1, line.cell_length)])

"""Rich text and consoles that never read their content as markup or as escapes."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from tui.printing import printable


def text(content: str, style: str = "") -> Text:
    return Text(printable(content), style)


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def table(*headings: str, right: tuple[str, ...] = ()) -> Table:
    """A table without lines. Headings that are all empty are not shown."""
    made = Table(box=None, pad_edge=False, header_style="bold", show_header=any(headings))
    for heading in headings:
        made.add_column(heading, justify="right" if heading in right else "left", overflow="fold")
    return made

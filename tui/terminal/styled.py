"""Rich text and consoles that never read their content as markup or as escapes."""

from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from seqdeck.tui.terminal.printing import printable


def text(content: str, style: str = "") -> Text:
    return Text.assemble((printable(content), style))  # a span, so that what is added to it keeps its own style


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


@dataclass(frozen=True)
class Trimmed:
    """Without the spaces that fill a table's lines, which would end up in logs and clipboards."""

    content: RenderableType

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for line in console.render_lines(self.content, options, pad=False):
            shown = Text.assemble(*((part.text, part.style or "") for part in line), no_wrap=True)
            shown.rstrip()
            yield shown


def table(*headings: str, right: tuple[str, ...] = ()) -> Table:
    """A table without lines. Headings that are all empty are not shown."""
    made = Table(box=None, pad_edge=False, header_style="bold", show_header=any(headings))
    for heading in headings:
        made.add_column(heading, justify="right" if heading in right else "left", overflow="fold")
    return made

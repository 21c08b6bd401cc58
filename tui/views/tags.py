"""Tags in their colours, and words stacked over them."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from seqdeck.tui.terminal.styled import text

_COLOURS = ("cyan", "green", "magenta", "yellow", "blue", "red")
_TAG_COLOURS = {
    **dict.fromkeys(("NOUN", "PROPN"), "cyan"),
    **dict.fromkeys(("VERB", "AUX"), "green"),
    **dict.fromkeys(("ADJ", "ADV"), "magenta"),
    **dict.fromkeys(("PRON", "NUM"), "yellow"),
    **dict.fromkeys(("DET", "ADP"), "bright_blue"),
    **dict.fromkeys((".", "PUNCT"), "dim"),
}


@dataclass(frozen=True)
class Stacked:
    """Columns of a few lines each, such as a word over its tag, that wrap as whole columns."""

    columns: Sequence[Sequence[Text]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lines, used = [Text() for _ in self.columns[0]], 0
        for column in self.columns:
            width = max(cell_len(cell.plain) for cell in column)
            if used and used + width > options.max_width:
                yield from [*lines, Text()]
                lines, used = [Text() for _ in column], 0
            for line, cell in zip(lines, column, strict=True):
                line.append(" " * bool(used)).append_text(cell).append(" " * (width - cell_len(cell.plain)))
            used += width + 1
        yield from lines


def tag_text(tag: str) -> Text:
    return text(tag, _TAG_COLOURS.get(tag) or _COLOURS[zlib.crc32(tag.encode()) % len(_COLOURS)])

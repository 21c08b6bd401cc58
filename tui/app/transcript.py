"""The scrolling record of a chat. It keeps lines, not widgets, so a long chat is as quick as a short one."""

from dataclasses import dataclass

from rich.console import RenderableType
from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip


class Transcript(ScrollView, can_focus=False):
    @dataclass
    class ExampleClicked(Message):
        line: str

    def __init__(self) -> None:
        super().__init__()
        self._entries: list[RenderableType] = []
        self._lines: list[Strip] = []
        self._draft: list[Strip] = []
        self._width = 0

    @property
    def text(self) -> str:
        return "\n".join(line.text.rstrip() for line in self._lines + self._draft)

    def show(self, content: RenderableType, *, draft: bool = False) -> None:
        settled = len(self._lines)
        if draft:
            self._draft_content, self._draft = content, self._draw(content)
        else:
            self._entries.append(content)
            self._lines += self._draw(content)
            self._draft = []
        self._changed(follow=self.is_vertical_scroll_end or not draft, first=settled)

    def keep_draft(self) -> None:
        if self._draft:
            self.show(self._draft_content)

    def clear(self) -> None:
        self._entries, self._lines, self._draft = [], [], []
        self._changed(follow=True)

    def _draw(self, content: RenderableType) -> list[Strip]:
        if not self._width:
            return []
        console = self.app.console
        options = console.options.update(width=self._width, height=None, highlight=False, markup=False)
        return Strip.from_lines(console.render_lines(content, options, pad=False))

    def _changed(self, *, follow: bool, first: int = 0) -> None:
        """Drawing holds up the model's thread. So only new lines are drawn, and no layout is due before it scrolls."""
        height = self.container_size.height
        self.virtual_size = Size(self._width, max(height, len(self._lines) + len(self._draft)))
        self.refresh_lines(first, self.virtual_size.height + height - first)
        if follow:
            self.scroll_end(animate=False, immediate=True, force=True, x_axis=False)  # before there is a scrollbar too

    def on_resize(self) -> None:
        width = self.scrollable_content_region.width
        if width > 0 and width != self._width:
            self._width = width
            self._lines = [line for entry in self._entries for line in self._draw(entry)]
        self._changed(follow=True)

    def render_line(self, y: int) -> Strip:
        row, style = y + self.scroll_offset.y, self.rich_style
        lines, row = (self._lines, row) if row < len(self._lines) else (self._draft, row - len(self._lines))
        line = lines[row] if row < len(lines) else Strip([])
        return line.apply_style(style).adjust_cell_length(self.size.width, style)

    def on_click(self, event: events.Click) -> None:
        if line := event.style.meta.get("example"):
            self.post_message(self.ExampleClicked(line))

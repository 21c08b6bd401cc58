"""The chat's input: Enter sends, a paste keeps its lines, Up recalls, and a dropdown completes commands."""

import os
from dataclasses import dataclass

from textual import events
from textual.binding import Binding
from textual.message import Message
from textual.widgets import TextArea

from seqdeck.tui.app.menu import Menu
from seqdeck.tui.chat.commands import about, completions
from seqdeck.tui.chat.input_history import InputHistory
from seqdeck.tui.chat.words import last_word
from seqdeck.tui.terminal.printing import printable

# A binding acts only after a trip through the app, by when keys that came in the same packet have overtaken it.
_EDITS = {binding.key: binding.action for binding in Binding.make_bindings(TextArea.BINDINGS)}


class Dropdown(Menu, can_focus=False):
    """What the word in the prompt could become. The prompt keeps the focus, and passes on the arrow keys."""


class Prompt(TextArea):
    @dataclass
    class Submitted(Message):
        entry: str

    def __init__(self) -> None:
        super().__init__(highlight_cursor_line=False)
        self.cursor_blink = False  # an idle app sends nothing
        self.border_subtitle = "/ lists commands"
        self.typed = InputHistory()
        self._back = 0  # how many entries ago the recalled one was typed
        self._unsent = ""
        self.dropdown = Dropdown()
        self.dropdown.display = False
        self._choices: list[str] = []
        self._offered_for = ""

    def fill(self, entry: str) -> None:
        self.text = printable(entry)
        self.move_cursor(self.document.end)

    def on_text_area_changed(self) -> None:
        self._offer()

    def _offer(self) -> None:
        if self.text == self._offered_for:
            return
        self._offered_for, self._choices = self.text, completions(self.text)
        if self._choices == [last_word(self.text)]:
            self._choices = []
        self.dropdown.offer([(choice, about(self.text, choice)) for choice in self._choices])
        self.dropdown.display = bool(self._choices)

    def close_dropdown(self) -> None:
        """Until the text changes."""
        self._offer()
        self.dropdown.display, self.dropdown.highlighted = False, None

    def take(self, index: int) -> None:
        if index < len(self._choices):
            self._complete([self._choices[index]])

    def _complete(self, choices: list[str]) -> None:
        self.fill(self.text.removesuffix(last_word(self.text)) + _completed(choices))
        self._offer()

    def _tab(self) -> None:
        """Add what all the choices share; where that is nothing, go to the first of them."""
        choices = completions(self.text)
        if choices and _completed(choices) != last_word(self.text):
            self._complete(choices)
        elif self._choices:
            self.dropdown.display, self.dropdown.highlighted = True, 0

    async def _on_key(self, event: events.Key) -> None:
        self._offer()
        if event.key in ("enter", "tab") and self.dropdown.highlighted is not None:
            self.take(self.dropdown.highlighted)
        elif event.key == "enter":
            self._send()
        elif event.key == "tab":
            self._tab()
        elif event.key == "shift+tab":
            pass  # there is nowhere else for the focus to go
        elif event.key in ("up", "down") and self.dropdown.display:
            await self.dropdown.run_action(f"cursor_{event.key}")
        elif event.key == "up" and self.cursor_at_first_line:
            self._recall(self._back + 1)
        elif event.key == "down" and self.cursor_at_last_line:
            self._recall(self._back - 1)
        elif event.key in _EDITS:
            await self.run_action(_EDITS[event.key])
        else:
            return
        event.stop()
        event.prevent_default()

    def on_paste(self, event: events.Paste) -> None:
        event.text = printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))

    def _send(self) -> None:
        self.typed.add(self.text)
        self.post_message(self.Submitted(self.text))
        self.text, self._back = "", 0

    def _recall(self, back: int) -> None:
        if 0 <= back <= len(self.typed.entries):
            self._unsent = self._unsent if self._back else self.text
            self._back = back
            self.fill(self.typed.entries[-back] if back else self._unsent)
            self.close_dropdown()  # so that the arrows go on through the history


def _completed(choices: list[str]) -> str:
    if len(choices) == 1:
        return choices[0] if choices[0].endswith(("=", "/")) else f"{choices[0]} "
    return os.path.commonprefix(choices)  # noqa: RUF071 (these are words, not paths)

"""The chat's input: Enter sends, a paste keeps its lines, Up recalls and Tab completes."""

import os
from dataclasses import dataclass

from textual import events
from textual.binding import Binding
from textual.message import Message
from textual.widgets import TextArea

from tui.chat.commands import completions
from tui.chat.input_history import InputHistory
from tui.printing import printable

# A binding acts only after a trip through the app, by when keys that came in the same packet have overtaken it.
_EDITS = {binding.key: binding.action for binding in Binding.make_bindings(TextArea.BINDINGS)}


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

    def fill(self, entry: str) -> None:
        self.text = printable(entry)
        self.move_cursor(self.document.end)

    async def _on_key(self, event: events.Key) -> None:
        if event.key == "enter":
            self._send()
        elif event.key == "tab" and (choices := completions(self.text)):
            word = self.text.rpartition(" ")[2]
            self.fill(self.text + _completed(choices)[len(word) :])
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


def _completed(choices: list[str]) -> str:
    if len(choices) == 1:
        return choices[0] + " " * (not choices[0].endswith("="))
    return os.path.commonprefix(choices)  # noqa: RUF071 (these are words, not paths)

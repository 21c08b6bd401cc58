"""A field of a form that holds one of a few choices."""

from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.message import Message
from textual.reactive import var
from textual.widgets import Static

from seqdeck.tui.app.dialogs import Picker
from seqdeck.tui.terminal.styled import text


class Choice(Static, can_focus=True):
    """Shows one of some choices, and opens a menu of them."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,space,down", "open", "Choose", key_display="⏎")]
    value = var("", init=False)

    class Changed(Message):
        def __init__(self, choice: "Choice") -> None:
            super().__init__()
            self.choice = choice

    def __init__(self, choices: Sequence[tuple[str, str]], *, id: str) -> None:
        super().__init__(id=id)
        self._choices = dict(choices)
        self.set_reactive(Choice.value, choices[0][0])

    def on_mount(self) -> None:
        self.watch_value()

    def offer(self, choices: Sequence[tuple[str, str]]) -> None:
        self._choices = dict(choices)
        self.set_reactive(Choice.value, choices[0][0])
        self.watch_value()

    def watch_value(self) -> None:
        self.update(text(f"{self.value} ▾  ") + text(self._choices.get(self.value, ""), "dim"))
        self.post_message(self.Changed(self))

    def on_click(self) -> None:
        self.action_open()

    def action_open(self) -> None:
        def picked(name: str | None) -> None:
            self.value = name or self.value

        self.app.push_screen(Picker(str(self.id).title(), list(self._choices.items()), self.value), picked)

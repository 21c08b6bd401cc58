"""What opens over the screen: a menu, a question, or something to read."""

from collections.abc import Sequence
from typing import ClassVar

from rich.console import RenderableType
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static

from seqdeck.tui.app.menu import Menu
from seqdeck.tui.app.suggesting import Completing
from seqdeck.tui.chat.words import last_path_choices
from seqdeck.tui.terminal.styled import text


class Dialog(ModalScreen[str]):
    """Escape closes it, with the result None."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", "Close")]
    AUTO_FOCUS = "*"

    def __init__(self, title: str, box: Widget, keys: str, escape: str = "closes") -> None:
        super().__init__()
        self._box = box
        box.add_class("box")
        box.border_title, box.border_subtitle = text(title), f"{keys} · Esc {escape}"

    def compose(self) -> ComposeResult:
        yield self._box

    def action_close(self, result: str | None = None) -> None:
        if self.is_active:  # a double click would close what is beneath it too
            self.dismiss(result)


class Picker(Dialog):
    """Each choice is a name, which is the result, and a few words about it."""

    def __init__(self, title: str, choices: Sequence[tuple[str, str]], current: str = "") -> None:
        self._names = [name for name, _ in choices]
        menu = Menu()
        menu.offer(choices)
        menu.highlighted = self._names.index(current) if current in self._names else 0
        super().__init__(title, menu, "Enter picks")

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.action_close(self._names[event.option_index])


class Question(Dialog):
    """Asks for a path, or several."""

    def __init__(self, title: str, suggestion: str) -> None:
        field = steady(Input(suggestion, suggester=Completing(last_path_choices)))
        super().__init__(title, field, "→ completes · Enter goes on")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.action_close(event.value.strip())


class Notice(Dialog):
    def __init__(self, title: str, content: RenderableType, escape: str = "closes") -> None:
        self._body = Static(content)
        super().__init__(title, VerticalScroll(self._body), "↑↓ scroll", escape)

    def show(self, content: RenderableType) -> None:
        self._body.update(content)
        self._box.border_subtitle = "↑↓ scroll · Esc closes"


def steady(field: Input) -> Input:
    """A blinking cursor would keep an idle app sending to the terminal."""
    field.cursor_blink = False
    return field

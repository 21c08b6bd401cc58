"""What opens over the screen: a menu, a question, or something to read."""

from collections.abc import Sequence
from typing import ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static

from tui.styled import text


class Dialog(ModalScreen[str]):
    """Escape closes it, with the result None."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Close")]
    AUTO_FOCUS = "*"

    def __init__(self, title: str, box: Widget, keys: str) -> None:
        super().__init__()
        self._box = box
        box.add_class("box")
        box.border_title, box.border_subtitle = text(title), f"{keys} · Esc closes"

    def compose(self) -> ComposeResult:
        yield self._box


class Picker(Dialog):
    """Each choice is a name, which is the result, and a few words about it."""

    def __init__(self, title: str, choices: Sequence[tuple[str, str]], current: str = "") -> None:
        self._names = [name for name, _ in choices]
        width = max(map(len, self._names)) + 2
        menu = OptionList(*(Text.assemble(text(name.ljust(width)), text(about, "dim")) for name, about in choices))
        menu.highlighted = self._names.index(current) if current in self._names else 0
        super().__init__(title, menu, "Enter picks")

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.dismiss(self._names[event.option_index])


class Question(Dialog):
    def __init__(self, title: str, suggestion: str) -> None:
        super().__init__(title, steady(Input(suggestion)), "Enter goes on")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.dismiss(event.value.strip())


class Notice(Dialog):
    def __init__(self, title: str, content: RenderableType) -> None:
        self.body = Static(content)
        super().__init__(title, VerticalScroll(self.body), "↑↓ scroll")


def steady(field: Input) -> Input:
    """A blinking cursor would keep an idle app sending to the terminal."""
    field.cursor_blink = False
    return field

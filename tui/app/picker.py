"""A menu over the screen."""

from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen
from textual.widgets import OptionList

from tui.styled import text


class Picker(ModalScreen[int]):
    """Its result is the place of the choice, each of which is a name and a few words about it."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Close")]
    AUTO_FOCUS = "OptionList"

    def __init__(self, title: str, choices: Sequence[tuple[str, str]], current: str = "") -> None:
        super().__init__()
        self._title, self._choices, self._current = title, choices, current

    def compose(self) -> ComposeResult:
        names = [name for name, _ in self._choices]
        width = max(map(len, names)) + 2
        menu = OptionList(*(Text.assemble(text(name.ljust(width)), text(about, "dim")) for name, about in self._choices))
        menu.border_title, menu.border_subtitle = text(self._title), "Enter picks · Esc closes"
        menu.highlighted = names.index(self._current) if self._current in names else 0
        yield menu

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.dismiss(event.option_index)

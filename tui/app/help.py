"""The help page, made from the bindings and the commands themselves."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Group, RenderableType
from textual.app import App
from textual.binding import Binding, BindingType

from seqdeck.tui.app.page import Page
from seqdeck.tui.chat.commands import command_list
from seqdeck.tui.terminal.styled import table, text


def keys_of(app: App[Any], binding: Binding) -> str:
    return binding.key_display or " ".join(app.get_key_display(binding.with_key(key)) for key in binding.key.split(","))


def _keys(app: App[Any], title: str, bindings: Iterable[BindingType]) -> list[RenderableType]:
    listing = table("", "")
    listing.columns[0].min_width = 9
    for binding in bindings:
        if isinstance(binding, Binding) and binding.tooltip:
            listing.add_row(text(keys_of(app, binding), "cyan"), text(binding.tooltip))
    return [text(title, "bold"), listing, ""]


def help_page(app: App[Any], pages: Sequence[Page]) -> RenderableType:
    """The first page's keys come first."""
    sections = [_keys(app, str(page.id).title(), page.keys()) for page in pages]
    sections.insert(1, _keys(app, "Everywhere", app.BINDINGS))
    sections.insert(2, [text("Chat commands", "bold"), command_list(), ""])
    return Group(*(part for section in sections for part in section))

"""The Probe tab: the chat's last answer, to be walked through."""

from collections.abc import Sequence

from textual.binding import BindingType
from textual.widgets import Static

from seqdeck.tui.app.explorer import Explorer
from seqdeck.tui.app.page import Page
from seqdeck.tui.chat.conversation import Conversation

_EMPTY = "There is no answer to look into yet.\n\nPress F2, ask a model something, and come back with F4."


class ProbeTab(Page):
    def __init__(self, title: str, conversation: Conversation, *, id: str) -> None:
        super().__init__(title, id=id)
        self._conversation = conversation

    def keys(self) -> Sequence[BindingType]:
        return Explorer.BINDINGS

    async def enter(self) -> None:
        if not self.children:
            await self.mount(Static(_EMPTY, classes="empty"), Explorer(self._conversation))
        explorer, turns = self.query_one(Explorer), self._conversation.turns
        explorer.display, self.query_one(".empty").display = bool(turns), not turns
        if turns:
            explorer.open(turns[-1])
            self.take_focus(explorer)

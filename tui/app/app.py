"""The app, which only wires its tabs together."""

from typing import ClassVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Footer, TabbedContent

from tui.app.chat import ChatTab
from tui.app.messages import OpenModel, OpenRun
from tui.app.page import Page
from tui.app.train import TrainTab
from tui.chat.conversation import Conversation


class Seqdeck(App[None]):
    TITLE = "seqdeck"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = "Prompt"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f1", "help", "Help", priority=True),
        Binding("f2", "open('chat')", "Chat", show=False, priority=True),
        Binding("f3", "open('train')", "Train", show=False, priority=True),
        Binding("ctrl+q", "quit", "Quit", priority=True),
    ]

    def __init__(self, conversation: Conversation) -> None:
        super().__init__()
        self.conversation = conversation
        self.animation_level = "none"  # each frame of an animation is a round of bytes over SSH

    def compose(self) -> ComposeResult:
        with TabbedContent():
            yield ChatTab("Chat F2", self.conversation, id="chat")
            yield TrainTab("Train F3", id="train")
        yield Footer(compact=True)

    def action_open(self, tab: str) -> None:
        if len(self.screen_stack) == 1:
            self.set_focus(None)  # or the tab that has the focus takes its place back
            self.query_one(TabbedContent).active = tab
            self.call_after_refresh(self.query_one(f"#{tab}", Page).enter)

    def on_tabbed_content_tab_activated(self, event: TabbedContent.TabActivated) -> None:
        if isinstance(event.pane, Page):
            self.call_after_refresh(event.pane.enter)

    def action_help(self) -> None:
        self.action_open("chat")
        self.query_one(ChatTab).submit("/help")

    def on_open_model(self, message: OpenModel) -> None:
        self.action_open("chat")
        self.query_one(ChatTab).submit(f"/model {message.name}")

    async def on_open_run(self, message: OpenRun) -> None:
        await self.query_one(TrainTab).monitor(message.run)
        self.action_open("train")

"""The app, which only wires its tabs together."""

import os
from collections.abc import Iterable
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.dom import DOMNode
from textual.screen import Screen
from textual.widgets import Footer, OptionList, TabbedContent, Tabs

from seqdeck.tui.app.chat import ChatTab
from seqdeck.tui.app.dialogs import Notice
from seqdeck.tui.app.help import help_page, keys_of
from seqdeck.tui.app.keyboard import OrderedKeysApp
from seqdeck.tui.app.menu import marked_line
from seqdeck.tui.app.messages import Converse, OpenRun
from seqdeck.tui.app.page import Page
from seqdeck.tui.app.probe import ProbeTab
from seqdeck.tui.app.runs import RunsTab
from seqdeck.tui.app.theme import TERMINAL
from seqdeck.tui.app.train import TrainTab
from seqdeck.tui.chat.commands import COMMANDS
from seqdeck.tui.chat.conversation import Conversation


class Seqdeck(OrderedKeysApp):
    TITLE = "seqdeck"
    CSS_PATH: ClassVar = [
        "styles/frame.tcss",
        "styles/chat.tcss",
        "styles/probe.tcss",
        "styles/train.tcss",
        "styles/runs.tcss",
    ]
    AUTO_FOCUS = "Prompt"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f1", "help", "Help", priority=True, tooltip="Every key and command"),
        *(
            Binding(f"f{number}", f"open('{tab.lower()}')", tab, show=False, priority=True, tooltip=f"Go to {tab}")
            for number, tab in enumerate(("Chat", "Train", "Probe", "Runs"), 2)
        ),
        Binding("ctrl+p", "command_palette", "Palette", show=False, priority=True, tooltip="Find a command by name"),
        Binding("ctrl+q", "quit", "Quit", priority=True, tooltip="Leave; runs train on"),
    ]

    def __init__(self, conversation: Conversation) -> None:
        no_colour = "NO_COLOR" in os.environ
        super().__init__(ansi_color=no_colour or None)  # or Textual turns the colours to greys, and does not drop them
        self.register_theme(TERMINAL)
        self._has_colours = not no_colour and self.console.color_system != "standard"
        remembered = conversation.preferences.read().get("theme") if conversation.preferences else None
        if not self._has_colours:
            self.theme = TERMINAL.name
        elif str(remembered) in self.available_themes:
            self.theme = str(remembered)
        self.HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]
        self.VERTICAL_BREAKPOINTS = [(0, "-short"), (40, "-tall")]
        self.conversation = conversation
        self.animation_level = "none"  # each frame of an animation is a round of bytes over SSH

    def compose(self) -> ComposeResult:
        self.chat = ChatTab("F2 Chat", self.conversation, id="chat")
        self.train = TrainTab("F3 Train", id="train")
        self.probe = ProbeTab("F4 Probe", self.conversation, id="probe")
        self.runs = RunsTab("F5 Runs", id="runs")
        self.tabs = TabbedContent()
        with self.tabs:
            yield from (self.chat, self.train, self.probe, self.runs)
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.query_one(Tabs).can_focus = False  # after a click on a tab, keys are for what is in it
        self.watch(self, "theme", self._remember_theme, init=False)

    def _remember_theme(self, theme: str) -> None:
        if self.conversation.preferences and self._has_colours:
            self.conversation.preferences.keep(theme=theme)

    def in_front(self) -> DOMNode:
        return (self.tabs.active_pane if len(self.screen_stack) == 1 else None) or self.screen

    def action_open(self, tab: str) -> None:
        if len(self.screen_stack) == 1 and self.tabs.active != tab:
            self.set_focus(None)  # or keys would go on to the hidden tab
            self.tabs.active = tab

    def on_tabbed_content_tab_activated(self, event: TabbedContent.TabActivated) -> None:
        if isinstance(event.pane, Page):
            event.pane.call_later(event.pane.enter_if_in_front)

    def action_help(self) -> None:
        if len(self.screen_stack) == 1:
            pages = [self.chat, self.train, self.probe, self.runs]
            self.push_screen(
                Notice("Help", help_page(self, sorted(pages, key=lambda page: page.id != self.tabs.active)))
            )

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        for active in screen.active_bindings.values():
            if active.binding.tooltip and active.enabled and active.binding.action != "command_palette":
                title = f"{active.binding.description}  ({keys_of(self, active.binding)})"
                yield SystemCommand(
                    title, active.binding.tooltip, partial(self.run_action, active.binding.action, active.node)
                )
        for command in COMMANDS.values():
            yield SystemCommand(command.name, command.about, partial(self._offer, command.name))
        yield SystemCommand("Theme", "Change the colours, to light ones too", self.action_change_theme)

    def on_command_palette_opened(self) -> None:
        """Textual makes this list itself, and shows the place in it by colour alone."""
        for menu in self.screen.query(OptionList):
            menu.render_line = partial(marked_line, menu)  # type: ignore[method-assign]

    def _offer(self, command: str) -> None:
        self.action_open("chat")
        self.chat.prompt.fill(f"{command} ")

    def on_converse(self, message: Converse) -> None:
        if message.show:
            self.action_open("chat")
        if message.draft:
            self.chat.prompt.fill(message.entry)
        else:
            self.chat.submit(message.entry, message.replies)

    def on_rested(self) -> None:
        if self.tabs.active == "probe":
            self.probe.call_later(self.probe.enter)

    def on_open_run(self, message: OpenRun) -> None:
        self.train.wanted = message.run.name
        if self.tabs.active == "train":
            self.train.call_later(self.train.enter)
        self.action_open("train")

"""What one tab asks of another."""

from collections.abc import Callable
from dataclasses import dataclass

from textual.message import Message

from seqdeck.engine.runs.run import Run
from seqdeck.tui.chat.replies import Replies


@dataclass
class Converse(Message):
    """Enter this in the chat. `replies` stands in for what the entry would do; a draft is only typed."""

    entry: str
    replies: Callable[[], Replies] | None = None
    show: bool = True
    draft: bool = False


@dataclass
class Rested(Message):
    """The conversation has said all that it had to."""

    cancelled: bool


@dataclass
class OpenRun(Message):
    """Show this run in Train."""

    run: Run

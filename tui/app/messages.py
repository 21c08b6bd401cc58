"""What one tab asks of another."""

from dataclasses import dataclass

from textual.message import Message

from engine.runs import Run


@dataclass
class OpenModel(Message):
    """Talk to this model in Chat."""

    name: str


@dataclass
class OpenRun(Message):
    """Show this run in Train."""

    run: Run

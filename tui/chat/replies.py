"""What a conversation asks of its front."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich.console import RenderableType

from seqdeck.engine.runs.run import Run


@dataclass(frozen=True)
class Show:
    """A draft stands until the next `Show` takes its place."""

    content: RenderableType
    draft: bool = False


@dataclass(frozen=True)
class Copy:
    text: str


@dataclass(frozen=True)
class Follow:
    run: Run


class Clear:
    pass


class Quit:
    pass


Reply = Show | Copy | Follow | Clear | Quit
Replies = Iterator[Reply]

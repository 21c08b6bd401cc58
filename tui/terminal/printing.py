"""Putting text that came from users, files and models on a terminal, as text."""

import sys

from seqdeck.engine.text.display import printable

__all__ = ["printable", "say"]


def say(message: str) -> None:
    """Anything that is not a result goes to standard error."""
    print(printable(message), file=sys.stderr, flush=True)

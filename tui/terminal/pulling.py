"""A pull's progress, on standard error."""

import sys

from seqdeck.export.bundle.bundle import Bundle
from seqdeck.tui.terminal.printing import printable, say
from seqdeck.workflows.pull import News, Pulling, finding, finish


def shown(pulling: Pulling) -> Bundle:
    """On a terminal, one line says what is being done. Anywhere else, only what is worth keeping is written."""
    last = ""

    def status(line: str) -> None:
        nonlocal last
        if line != last and sys.stderr.isatty():
            print(f"\r{' ' * len(last)}\r{line}", end="", file=sys.stderr, flush=True)
            last = line

    def tell(news: News) -> None:
        status("" if news.lasting else f"{printable(news.text)}…")
        if news.lasting:
            say(news.text)

    try:
        return finish(pulling, tell)
    finally:
        status("")


def find_model(model: str, *, task: str = "", to_train: bool = False) -> Bundle:
    return shown(finding(model, task=task, to_train=to_train))

"""`seqdeck` by itself: the app."""

import os
import sys
import threading
import time
from argparse import Namespace

from seqdeck.engine.errors import UsageError
from seqdeck.tui.cli.commands.repl import arguments, conversation_from
from seqdeck.tui.views.live_runs import tell_of_live_runs

__all__ = ["arguments", "run"]


def run(args: Namespace) -> int:
    if not (sys.stdin.isatty() and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        raise UsageError("The app needs a terminal. Without one, try `seqdeck repl` or `seqdeck --help`.")
    from seqdeck.tui.app.app import Seqdeck

    app = Seqdeck(conversation_from(args))
    threading.Thread(target=_end_with_the_terminal, daemon=True).start()
    app.run()
    tell_of_live_runs()
    return app.return_code or 0


def _end_with_the_terminal() -> None:
    """Under a parent such as `make`, no SIGHUP comes, and Textual would spin on the dead terminal for ever."""
    while os.isatty(0):
        time.sleep(1)
    os._exit(129)  # as SIGHUP would have it

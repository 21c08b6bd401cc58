"""`seqdeck pull`."""

from argparse import Namespace

from seqdeck.tui.terminal.printing import say
from seqdeck.tui.terminal.pulling import arguments, shown, wanted_from
from seqdeck.workflows.pull import pulling

__all__ = ["arguments", "run"]


def run(args: Namespace) -> int:
    bundle = shown(pulling(wanted_from(args), args.name))
    if bundle.manifest.parity:
        say(f"Try it: seqdeck {bundle.task.name} --model {bundle.name} TEXT")
    return 0

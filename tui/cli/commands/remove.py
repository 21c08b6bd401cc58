"""`seqdeck rm`."""

from argparse import ArgumentParser, Namespace

from seqdeck.tui.terminal.printing import say
from seqdeck.workflows.pull import remove


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="NAME", help="a run, unless it is training, or a pulled model")


def run(args: Namespace) -> int:
    remove(args.run)
    say(f"Deleted {args.run}.")
    return 0

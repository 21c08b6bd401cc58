"""`seqdeck rm`."""

from argparse import ArgumentParser, Namespace

from seqdeck.tui.terminal.printing import say
from seqdeck.workflows.pull import remove
from seqdeck.workflows.sweep import Sweep


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="NAME", help="a run or a sweep, unless it is training, or a pulled model")


def run(args: Namespace) -> int:
    if sweep := Sweep.find(args.run):
        sweep.delete()
    else:
        remove(args.run)
    say(f"Deleted {args.run}.")
    return 0

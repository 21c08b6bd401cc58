"""`seqdeck rm`."""

from argparse import ArgumentParser, Namespace

from seqdeck.engine.runs.run import Run
from seqdeck.tui.terminal.printing import say


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="its checkpoints go with it; a run that is training is refused")


def run(args: Namespace) -> int:
    Run.open(args.run).delete()
    say(f"Deleted {args.run}.")
    return 0

"""`seqdeck watch`."""

from argparse import ArgumentParser, Namespace

from seqdeck.engine.runs.run import Run
from seqdeck.tui.cli.commands import sweep
from seqdeck.tui.terminal.printing import say
from seqdeck.tui.views.follow import follow, report_end
from seqdeck.workflows.sweep import Sweep


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="Ctrl-C stops the watching, not the run")


def run(args: Namespace) -> int:
    if found := Sweep.find(args.run):
        found.wait()
        return sweep.report(found)
    watched = Run.open(args.run)
    try:
        follow(watched)
    except KeyboardInterrupt:
        say(f"{watched.name} trains on. `seqdeck stop {watched.name}` stops it.")
        raise
    return report_end(watched)

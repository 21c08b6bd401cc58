"""`seqdeck stop`."""

from argparse import ArgumentParser, Namespace

from seqdeck.engine.runs.run import Run
from seqdeck.tui.cli.commands import sweep
from seqdeck.tui.views.follow import follow, report_end
from seqdeck.workflows.sweep import Sweep


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="it validates, saves and exports before it ends")


def run(args: Namespace) -> int:
    if found := Sweep.find(args.run):
        found.stop()
        sweep.report(found)
        return 0
    stopping = Run.open(args.run)
    stopping.refresh()
    if not stopping.history.ended:
        stopping.ask_to_stop()
        follow(stopping)
    report_end(stopping)
    return 0

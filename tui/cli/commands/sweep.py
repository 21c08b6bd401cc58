"""`seqdeck sweep`."""

import json
import signal
from argparse import ArgumentParser, Namespace

from seqdeck.tui.terminal import train_arguments
from seqdeck.tui.terminal.printing import say
from seqdeck.tui.terminal.styled import console
from seqdeck.tui.views import run_text
from seqdeck.tui.views.results import sweep_table
from seqdeck.workflows.sweep import Sweep, parse_varied, plan


def arguments(parser: ArgumentParser) -> None:
    train_arguments.arguments(parser)
    about = "a setting, `preset`, `steps`, `epochs` or `minutes`, with its values; give it again for a grid"
    parser.add_argument("--vary", action="append", default=[], metavar="KEY=A,B,...", help=about)
    parser.add_argument("--seeds", type=int, default=1, metavar="N", help="runs of each, from --seed up (default: 1)")
    parser.add_argument("--json", action="store_true", help="write the table as an object a line")


def run(args: Namespace) -> int:
    sweep = plan(train_arguments.request_from(args), parse_varied(args.vary), args.seeds, overwrite=args.overwrite)
    return attend(sweep, detach=args.detach, as_json=args.json)


def attend(sweep: Sweep, *, detach: bool = False, as_json: bool = False) -> int:
    if detach:
        sweep.detach()
        say(f"{sweep.name} is running. `seqdeck watch {sweep.name}` waits for its table.")
        print(sweep.name)
        return 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    say(f"{sweep.name} has {len(sweep.plan):,} runs. Ctrl-C stops it, and `seqdeck resume {sweep.name}` goes on.")
    news, said = sweep.carry_out(), set()
    try:
        for one in news:
            for note in (note for note in one.history.notes if note not in said):
                say(note)
                said.add(note)
            say(run_text.ending(one) if one.history.ended and not one.is_live else f"{one.name} is training.")
    except KeyboardInterrupt:
        news.close()
        say("Stopping: its runs save first.")
        sweep.stop()
        report(sweep, as_json=as_json)
        raise
    return report(sweep, as_json=as_json)


def report(sweep: Sweep, *, as_json: bool = False) -> int:
    """Returns the exit status."""
    rows = sweep.table()
    if as_json:
        print(*(json.dumps(row, ensure_ascii=False) for row in rows), sep="\n")
    else:
        console().print(sweep_table(rows))
    if left := len(sweep.plan) - sum(len(row["runs"]) for row in rows):
        say(f"{left:,} of the {len(sweep.plan):,} runs have not finished. Go on with: seqdeck resume {sweep.name}")
    return int(any(run.history.state == "failed" for run in sweep.runs()))

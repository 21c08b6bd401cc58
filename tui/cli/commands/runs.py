"""`seqdeck runs`."""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

from seqdeck.engine.runs.run import Run
from seqdeck.tui.terminal.printing import say
from seqdeck.tui.terminal.styled import Trimmed, console, table, text
from seqdeck.tui.views import run_list, run_text


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="write an object a line")


def run(args: Namespace) -> int:
    runs, problems = run_list.Listing().refresh()
    for problem in problems:
        say(problem)
    if args.json:
        for found in runs:
            print(json.dumps(_record(found), ensure_ascii=False))
    elif runs:
        listing = table(*run_list.ORDERS, right=("steps", "time"))
        for found in runs:
            listing.add_row(*map(text, run_list.cells(found)))
        console().print(Trimmed(listing))
        for found in (found for found in runs if found.history.state == "failed"):
            say(run_text.ending(found))
    else:
        say("There are no runs yet. `seqdeck train reverse` makes one in 20 seconds.")
    return 0


def _record(run: Run) -> dict[str, Any]:
    spec, history = run.spec, run.history
    return {
        "name": run.name,
        "task": spec.task,
        "preset": spec.preset,
        "corpus": spec.corpus,
        "state": history.state,
        "pid": history.launched.pid if history.launched else None,
        "step": history.step,
        "seconds": history.seconds,
        "best": {"step": history.best.step, **history.best.metrics} if history.best else None,
        "message": history.ended.message if history.ended else "",
        "created": spec.created,
    }

"""`seqdeck runs`."""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

from engine.errors import SeqdeckError
from engine.runs import Run
from tui.printing import say


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="write an object a line")


def run(args: Namespace) -> int:
    runs = []
    for found in Run.all():
        try:
            found.refresh()
            runs.append((found, _record(found)))
        except SeqdeckError as error:
            say(f"Skipped {found.name}: {error}")
    if args.json:
        for _, record in runs:
            print(json.dumps(record, ensure_ascii=False))
    elif runs:
        _print_table(runs)
    else:
        say("There are no runs yet. `seqdeck train reverse` makes one in a minute.")
    return 0


def _record(run: Run) -> dict[str, Any]:
    spec, history = run.spec, run.history
    last = history.steps[-1] if history.steps else None
    return {
        "name": run.name,
        "task": spec.task,
        "preset": spec.preset,
        "corpus": spec.corpus,
        "state": history.state,
        "pid": history.launched.pid if history.launched else None,
        "step": last.step if last else 0,
        "seconds": last.seconds if last else 0.0,
        "best": {"step": history.best.step, **history.best.figures} if history.best else None,
        "message": history.ended.message if history.ended else "",
        "created": spec.created,
    }


def _print_table(runs: list[tuple[Run, dict[str, Any]]]) -> None:
    from engine.figures import duration
    from tui import run_text
    from tui.styled import console, table, text

    listing = table("run", "task", "state", "steps", "time", "best", right=("steps", "time"))
    for run, record in runs:
        cells = [run.name, record["task"], record["state"], f"{record['step']:,}", duration(record["seconds"])]
        listing.add_row(*map(text, [*cells, run_text.score(run, run.history.best)]))
    console().print(listing)
    for run, record in runs:
        if record["message"]:
            say(run_text.ending(run))

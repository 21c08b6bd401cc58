"""`seqdeck runs`."""

import json
from argparse import ArgumentParser, Namespace

from seqdeck.tui.terminal.printing import say
from seqdeck.tui.terminal.styled import Trimmed, console, table, text
from seqdeck.tui.views import run_list, run_text
from seqdeck.workflows.records import as_csv, record_of


def arguments(parser: ArgumentParser) -> None:
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="write an object a line, with settings and scores")
    form.add_argument("--csv", action="store_true", help="write the same as a table")


def run(args: Namespace) -> int:
    runs, problems = run_list.Listing().refresh()
    for problem in problems:
        say(problem)
    if args.json:
        for found in runs:
            print(json.dumps(record_of(found), ensure_ascii=False))
    elif args.csv:
        print(as_csv(list(map(record_of, runs))), end="")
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

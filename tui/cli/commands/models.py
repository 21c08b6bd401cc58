"""`seqdeck models`."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from seqdeck.tui.terminal.styled import Trimmed, console, table, text
from seqdeck.workflows.listing import listed_models


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="write an object a line")


def run(args: Namespace) -> int:
    models = listed_models()
    if args.json:
        for model in models:
            print(json.dumps(asdict(model), ensure_ascii=False))
        return 0
    listing = table("model", "task", "parameters", "size", "about", right=("parameters", "size"))
    for model in models:
        sizes = f"{model.parameters / 1e6:,.1f} M", f"{model.bytes / 1e6:,.0f} MB"
        listing.add_row(*map(text, (model.name, model.task, *sizes, model.about)))
    console().print(Trimmed(listing))
    return 0

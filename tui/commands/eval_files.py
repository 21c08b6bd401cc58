"""The files of `seqdeck eval`: a user's data, and the predictions."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from engine.answers import Report
from engine.data.examples import Example
from engine.data.sets import read_sets
from engine.errors import UsageError
from tui.commands.shared import add_sets
from tui.printing import say


def add_files(parser: ArgumentParser) -> None:
    data = parser.add_mutually_exclusive_group()
    data.add_argument("--corpus", metavar="NAME", help="score this corpus's test part (default: the model's own)")
    add_sets(data, "--data", "score your own files; give it again for another set")
    parser.add_argument("--predictions", type=Path, metavar="FILE", help="write every prediction to a new TSV file")


def check_files(args: Namespace) -> None:
    if args.predictions and args.predictions.is_file() and args.predictions.stat().st_size:
        raise UsageError(f"{args.predictions} exists already. Name a new file.")


def read_data(task: str, args: Namespace) -> tuple[str, list[Example]]:
    """What to call the files of `--data`, and their examples."""
    sets = read_sets(task, args.data)
    for one in sets:
        for note in one.notes:
            say(note)
    return " and ".join(one.name for one in sets), [example for one in sets for example in one.examples]


def write_predictions(path: Path, report: Report) -> None:
    rows = [("input", "target", "prediction"), *(one[:3] for one in report.predictions)]
    lines = ("\t".join(cell.replace("\t", " ") for cell in row) + "\n" for row in rows)
    path.write_text("".join(lines), encoding="utf-8")

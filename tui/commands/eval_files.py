"""The files of `seqdeck eval`: a user's data, and the predictions."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from engine.answers import Report
from engine.data.examples import Example
from engine.data.sets import read_examples
from engine.errors import UsageError
from tui.printing import say


def add_files(parser: ArgumentParser) -> None:
    data = parser.add_mutually_exclusive_group()
    data.add_argument("--corpus", metavar="NAME", help="score this corpus's test part (default: the model's own)")
    data.add_argument("--data", nargs="+", type=Path, metavar="FILE", help="score your own files")
    parser.add_argument("--predictions", type=Path, metavar="FILE", help="write every prediction to a new TSV file")


def check_files(args: Namespace) -> None:
    if args.predictions and args.predictions.is_file() and args.predictions.stat().st_size:
        raise UsageError(f"{args.predictions} exists already. Name a new file.")


def read_data(task: str, args: Namespace) -> tuple[str, list[Example]]:
    """What to call the files of `--data`, and their examples."""
    examples, notes = read_examples(task, args.data)
    for note in notes:
        say(note)
    return " and ".join(path.name for path in args.data), examples


def write_predictions(path: Path, report: Report) -> None:
    rows = [("input", "target", "prediction"), *(one[:3] for one in report.predictions)]
    lines = ("\t".join(cell.replace("\t", " ") for cell in row) + "\n" for row in rows)
    path.write_text("".join(lines), encoding="utf-8")

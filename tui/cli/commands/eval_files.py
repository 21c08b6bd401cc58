"""The files of `seqdeck eval`: a user's data, and the predictions."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from seqdeck.engine.data.examples import Example
from seqdeck.engine.data.formats import delimited
from seqdeck.engine.data.sets import read_sets
from seqdeck.engine.data.user_file import is_pipe
from seqdeck.engine.errors import UsageError
from seqdeck.engine.storage import write_bytes
from seqdeck.engine.tasks.answers import Report
from seqdeck.tui.terminal.arguments import add_reading, add_sets, check_reading
from seqdeck.tui.terminal.printing import say


def add_files(parser: ArgumentParser) -> None:
    data = parser.add_mutually_exclusive_group()
    data.add_argument("--corpus", metavar="NAME", help="score this corpus's test part (default: the model's own)")
    add_sets(data, "--data", "score your own files; give it again for another set")
    add_reading(parser)
    parser.add_argument("--predictions", type=Path, metavar="FILE", help="write every prediction to a new TSV or CSV")


def check_files(args: Namespace) -> None:
    check_reading(args, has_files=bool(args.data))
    if (path := args.predictions) and not is_pipe(path):
        if path.is_dir() or (path.is_file() and path.stat().st_size):
            raise UsageError(f"{path} exists already. Name a new file.")
        if not path.parent.is_dir():
            raise UsageError(f"There is no folder {path.parent} to write {path.name} in.")


def read_data(task: str, args: Namespace) -> tuple[str, list[Example]]:
    """What to call the files of `--data`, and their examples."""
    sets = read_sets(task, args.data, args.columns, args.encoding)
    for one in sets:
        for note in one.notes:
            say(note)
    return " and ".join(one.name for one in sets), [example for one in sets for example in one.examples]


def write_predictions(path: Path, report: Report) -> None:
    rows = [("input", "target", "prediction"), *(one[:3] for one in report.predictions)]
    content = delimited.written(rows, "," if path.suffix.lower() == ".csv" else "\t").encode(errors="replace")
    write_bytes(path, content)

"""Arguments that several commands take."""

from argparse import ArgumentParser, Namespace, _ActionsContainer
from typing import NoReturn

from seqdeck.engine import hardware
from seqdeck.engine.config.classes import import_class
from seqdeck.engine.config.settings import Budget
from seqdeck.engine.decoding.options import NUMBERS, Options
from seqdeck.engine.errors import UsageError


def add_sets(parser: _ActionsContainer, flag: str, about: str) -> None:
    """A flag that names files, and may be given again for another set."""
    parser.add_argument(flag, nargs="+", action="append", default=[], metavar="FILE", help=about)


def add_reading(parser: ArgumentParser) -> None:
    about = "a table's columns, by number or name: SOURCE[+MORE],TARGET"
    parser.add_argument("--columns", metavar="COLUMNS", help=about)
    parser.add_argument("--encoding", metavar="NAME", help="the files' encoding (default: told from their bytes)")


def add_device(parser: ArgumentParser) -> None:
    parser.add_argument("--device", default="auto", metavar="DEVICE", help="auto (the default), cpu or cuda[:N]")
    parser.add_argument("--threads", type=int, metavar="N", help="CPU threads (default: to fit the allowed cores)")


def check_device(args: Namespace) -> None:
    hardware.check_device(args.device or "auto", args.threads)


def add_length(parser: ArgumentParser) -> None:
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--minutes", type=float, metavar="M", help="train for this long, reading the data included")
    length.add_argument("--steps", type=int, metavar="N", help="or for this many steps")
    length.add_argument("--epochs", type=int, metavar="N", help="or for this many passes over the data")
    parser.add_argument("--detach", action="store_true", help="return at once; `seqdeck watch RUN` follows the run")


def budget_from(args: Namespace) -> Budget:
    return Budget(minutes=args.minutes, steps=args.steps, epochs=args.epochs)


def add_search(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("search")
    for name, option in NUMBERS.items():
        about = option.metadata
        group.add_argument(f"--{name}", type=about["kind"], metavar=about["symbol"], help=about["about"])
    group.add_argument("--no-split", dest="split", action="store_false", help="translate a line whole, not by sentence")


def search_from(args: Namespace) -> Options:
    return Options(split=args.split, **{option.name: getattr(args, option.name) for option in NUMBERS.values()})


def add_family(parser: ArgumentParser) -> None:
    parser.add_argument("--family", metavar="MODULE:CLASS", help="import the model's class, if it is one of your own")


def import_family(args: Namespace) -> None:
    if args.family:
        import_class(args.family)


def add_layout(parser: ArgumentParser) -> None:
    about = "for continue: running text, or a passage a line"
    parser.add_argument("--format", choices=("text", "lines"), help=about)


class QuietParser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}.")

"""Arguments that several commands take."""

from argparse import ArgumentParser, Namespace

from engine.decoding.options import NUMBERS, Options
from engine.hardware import cuda_index
from engine.settings import require


def add_device(parser: ArgumentParser) -> None:
    parser.add_argument("--device", default="auto", metavar="DEVICE", help="auto (the default), cpu or cuda[:N]")
    parser.add_argument("--threads", type=int, metavar="N", help="CPU threads (default: to fit the allowed cores)")


def check_device(args: Namespace) -> None:
    cuda_index(args.device)
    require(args.threads is None or 1 <= args.threads <= 1024, "The number of threads must be from 1 to 1,024")


def add_search(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("search")
    for name, option in NUMBERS.items():
        about = option.metadata
        group.add_argument(f"--{name}", type=about["kind"], metavar=about["symbol"], help=about["about"])
    group.add_argument("--no-split", dest="split", action="store_false", help="translate a line whole, not by sentence")


def search_from(args: Namespace) -> Options:
    return Options(split=args.split, **{option.name: getattr(args, option.name) for option in NUMBERS.values()})

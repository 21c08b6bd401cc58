"""A pull's flags, and its progress on standard error."""

import sys
from argparse import ArgumentParser, Namespace

from seqdeck.export.bundle.bundle import PRECISIONS, Bundle
from seqdeck.export.bundle.pulled import Wanted
from seqdeck.tui.terminal.printing import printable, say
from seqdeck.workflows.pull import News, Pulling, finding, finish


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="hf:ORG/NAME[@REVISION], or a transformers model's folder")
    parser.add_argument("--name", help="what to call it (default: the last part of SOURCE)")
    parser.add_argument("--precision", choices=PRECISIONS, default="fp32", help="of its weights (default: fp32, exact)")
    parser.add_argument("--prefix", default="", metavar="TEXT", help="what a model such as T5 reads before each input")
    for side in ("source", "target"):
        about = f"the {side}'s language, for a model of many, such as M2M100 or NLLB"
        parser.add_argument(f"--{side}-language", default="", metavar="CODE", help=about)


def wanted_from(args: Namespace) -> Wanted:
    return Wanted(
        source=args.source,
        precision=args.precision,
        prefix=args.prefix,
        source_language=args.source_language,
        target_language=args.target_language,
    )


def shown(pulling: Pulling) -> Bundle:
    """On a terminal, one line says what is being done. Anywhere else, only what is worth keeping is written."""
    last = ""

    def status(line: str) -> None:
        nonlocal last
        if line != last and sys.stderr.isatty():
            print(f"\r{' ' * len(last)}\r{line}", end="", file=sys.stderr, flush=True)
            last = line

    def tell(news: News) -> None:
        status("" if news.lasting else f"{printable(news.text)}…")
        if news.lasting:
            say(news.text)

    try:
        return finish(pulling, tell)
    finally:
        status("")


def find_model(model: str, *, task: str = "", to_train: bool = False) -> Bundle:
    return shown(finding(model, task=task, to_train=to_train))

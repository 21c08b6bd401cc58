"""`seqdeck pull`."""

from argparse import ArgumentParser, Namespace

from seqdeck.export.bundle.bundle import PRECISIONS
from seqdeck.export.bundle.pulled import Wanted
from seqdeck.tui.terminal.printing import say
from seqdeck.tui.terminal.pulling import shown
from seqdeck.workflows.pull import pulling


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="hf:ORG/NAME[@REVISION], or a transformers model's folder")
    parser.add_argument("--name", help="what to call it (default: the last part of SOURCE)")
    parser.add_argument("--precision", choices=PRECISIONS, default="fp32", help="of its weights (default: fp32, exact)")
    parser.add_argument("--prefix", default="", metavar="TEXT", help="what a model such as T5 reads before each input")
    for side in ("source", "target"):
        about = f"the {side}'s language, for a model of many, such as M2M100 or NLLB"
        parser.add_argument(f"--{side}-language", default="", metavar="CODE", help=about)


def run(args: Namespace) -> int:
    wanted = Wanted(
        source=args.source,
        precision=args.precision,
        prefix=args.prefix,
        source_language=args.source_language,
        target_language=args.target_language,
    )
    bundle = shown(pulling(wanted, args.name))
    if bundle.manifest.parity:
        say(f"Try it: seqdeck {bundle.task.name} --model {bundle.name} TEXT")
    return 0

"""`seqdeck export`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from seqdeck.engine.runs.run import Run
from seqdeck.export.bundle.bundle import CARD, PRECISIONS
from seqdeck.tui.terminal.arguments import add_family, import_family
from seqdeck.tui.terminal.printing import say
from seqdeck.workflows.export import export


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="its best checkpoint is exported")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new or an empty folder")
    parser.add_argument(
        "--precision",
        choices=PRECISIONS,
        default="fp32",
        help="int8 is the smallest, and the fastest on a CPU (default: fp32)",
    )
    add_family(parser)


def run(args: Namespace) -> int:
    import_family(args)
    exported = Run.open(args.run)
    manifest = export(exported, args.out, args.precision, say)
    size = sum(path.stat().st_size for path in args.out.iterdir())
    say(f"Exported step {manifest.step:,} of {exported.name} to {args.out}: {size / 1e6:.1f} MB, {manifest.precision}.")
    say(manifest.holds)
    say(f"ONNX Runtime is within {manifest.parity['largest_difference']:.1e} of PyTorch. See {args.out / CARD}")
    return 0

"""`seqdeck export`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from seqdeck.engine.runs.run import Run
from seqdeck.engine.storage import require_free
from seqdeck.engine.tasks import TASKS
from seqdeck.export.bundle.bundle import CARD, PRECISIONS
from seqdeck.tui.terminal.printing import say


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="its best checkpoint is exported")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new or an empty folder")
    parser.add_argument(
        "--precision",
        choices=PRECISIONS,
        default="fp32",
        help="int8 is the smallest, and the fastest on a CPU (default: fp32)",
    )


def run(args: Namespace) -> int:
    exported = Run.open(args.run)
    from seqdeck.export.graphs.exporting import export_run

    require_free(args.out)
    corpus = TASKS[exported.spec.task].corpus(exported.spec.corpus) if exported.spec.corpus else None
    test = None
    if corpus and corpus.is_here:
        say(f"Exporting, and scoring on the test part of {corpus.name} for the model card.")
        test = corpus.load().test
    manifest = export_run(exported, args.out, precision=args.precision, test=test)
    size = sum(path.stat().st_size for path in args.out.iterdir())
    say(f"Exported step {manifest.step:,} of {exported.name} to {args.out}: {size / 1e6:.1f} MB, {manifest.precision}.")
    say(manifest.holds)
    say(f"ONNX Runtime is within {manifest.parity['largest_difference']:.1e} of PyTorch. See {args.out / CARD}")
    return 0

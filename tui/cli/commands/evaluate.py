"""`seqdeck eval`."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from seqdeck.engine.config.checks import require
from seqdeck.tui.terminal.arguments import (
    add_device,
    add_family,
    add_layout,
    add_reading,
    add_search,
    add_sets,
    import_family,
    search_from,
)
from seqdeck.tui.terminal.printing import say
from seqdeck.tui.terminal.pulling import find_model
from seqdeck.tui.terminal.styled import console
from seqdeck.tui.views import remarks
from seqdeck.tui.views.follow import progress_bar
from seqdeck.tui.views.report import show_report
from seqdeck.tui.views.results import comparison_table
from seqdeck.workflows.compare import compare, models_in
from seqdeck.workflows.evaluate import BACKENDS, CHECKPOINTS, TestData, evaluate, require_new


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "models", nargs="+", metavar="MODEL", help="a run, a sweep, a pulled model, a folder, or a task's name"
    )
    data = parser.add_mutually_exclusive_group()
    data.add_argument("--corpus", metavar="NAME", help="score this corpus's test part (default: the model's own)")
    add_sets(data, "--data", "score your own files; give it again for another set")
    add_reading(parser)
    add_layout(parser)
    parser.add_argument("--metric", metavar="NAME", help="what `p_value` is of (default: to fit the data)")
    parser.add_argument("--checkpoint", choices=CHECKPOINTS, default="best", help="a run's weights (default: best)")
    add_family(parser)
    parser.add_argument("--predictions", type=Path, metavar="FILE", help="write every prediction to a new TSV or CSV")
    parser.add_argument("--backend", choices=BACKENDS, default="onnx", help="what runs it (default: onnx)")
    parser.add_argument("--json", action="store_true", help="write the metrics as an object for each model")
    add_device(parser)
    add_search(parser)


def run(args: Namespace) -> int:
    models = models_in(args.models)
    import_family(args)
    if args.predictions:
        require(len(models) == 1, "--predictions is for one model at a time")
        require_new(args.predictions)
    for model in models:
        find_model(model)
    with progress_bar() as bar:
        download = bar.add_task("Downloading the corpus", total=1, visible=False)
        evaluations = evaluate(
            models,
            TestData(
                corpus=args.corpus, files=args.data, columns=args.columns, encoding=args.encoding, format=args.format
            ),
            search_from(args),
            backend=args.backend,
            checkpoint=args.checkpoint,
            device=args.device,
            threads=args.threads,
            downloading=lambda share: bar.update(download, completed=share, visible=share < 1, refresh=True),
        )
    comparison = compare(evaluations, args.metric) if len(models) > 1 or args.metric else None
    for found in evaluations:
        loaded, bundle = found.loaded, found.loaded.bundle
        say(f"{bundle.name} · {loaded.provider}" if bundle.task.open_ended else remarks.origin(loaded, found.options))
        for note in found.notes + found.report.notes if args.json or comparison else found.notes:
            say(note)
    if args.json:
        for record in comparison.records() if comparison else [found.record()]:
            print(json.dumps(record, ensure_ascii=False))
    elif comparison:
        console().print(comparison_table(comparison))
    else:
        console().print(show_report(f"{bundle.name} on {found.data}", bundle.task, found.report))
    if args.predictions:
        sys.stdout.flush()
        found.write_predictions(args.predictions)
    return 0

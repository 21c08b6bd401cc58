"""`seqdeck eval`."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import replace

from seqdeck.engine.data.examples import Example
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.errors import UsageError
from seqdeck.engine.tasks import Model
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.bundle.overlap import Seen, seen_by
from seqdeck.tui.cli.commands.eval_files import add_files, check_files, read_data, write_predictions
from seqdeck.tui.terminal.arguments import add_device, add_search, check_device, search_from
from seqdeck.tui.terminal.printing import say
from seqdeck.tui.views import remarks


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a run, a bundle's folder, or a task for its shipped model")
    add_files(parser)
    parser.add_argument("--backend", choices=("onnx", "torch"), default="onnx", help="what runs it (default: onnx)")
    parser.add_argument("--json", action="store_true", help="write the metrics as one object")
    add_device(parser)
    add_search(parser)


def run(args: Namespace) -> int:
    check_device(args)
    bundle = Bundle.find(args.model)
    options = bundle.task.seeded(search_from(args))
    check_files(args)
    model = _torch(bundle, args) if args.backend == "torch" else _onnx(bundle, args, options)
    what, examples = _examples(bundle, args)
    overlap = _overlap(seen_by(bundle), examples)
    report = bundle.task.score(model, examples, options)
    report = replace(report, metrics=report.metrics | overlap)
    if args.json:
        print(
            json.dumps(
                report.summary | report.tables | ({"parts": report.parts} if report.parts else {}), ensure_ascii=False
            )
        )
        for note in report.notes:
            say(note)
    else:
        from seqdeck.tui.terminal.styled import console
        from seqdeck.tui.views.report import show_report

        console().print(show_report(f"{bundle.name} on {what}", bundle.task, report))
    if args.predictions:
        write_predictions(args.predictions, report)
    return 0


def _overlap(seen: Seen, examples: list[Example]) -> dict[str, int]:
    if count := seen.count(examples):
        say(f"{count:,} of these {len(examples):,} inputs are in the model's training data, so the scores flatter it.")
    if not seen.complete:
        say("Not all of the model's training data is at hand, so overlap with it could not be counted in full.")
    return {"overlap": count} if count or seen.complete else {}


def _onnx(bundle: Bundle, args: Namespace, options: Options) -> Model:
    from seqdeck.export.runtime.loading import load

    loaded = load(bundle, args.device, args.threads)
    if loaded.note:
        say(loaded.note)
    say(f"{bundle.name} · {loaded.provider}" if bundle.task.open_ended else remarks.origin(loaded, options))
    return loaded.model


def _torch(bundle: Bundle, args: Namespace) -> Model:
    from seqdeck.engine.models.backend import torch_backend
    from seqdeck.engine.training.device import choose
    from seqdeck.export.graphs.weights import restore

    device = choose(args.device, args.threads)
    if device.note:
        say(device.note)
    say(f"{bundle.name} · PyTorch on {device.torch}")
    tokenizer = bundle.tokenizer()
    network = restore(bundle.folder, bundle.manifest.settings, tokenizer).to(device.torch)
    return Model(bundle.task, tokenizer, torch_backend(network), bundle.manifest.settings)


def _examples(bundle: Bundle, args: Namespace) -> tuple[str, list[Example]]:
    if args.data:
        what, examples = read_data(bundle.task.name, args)
        return what, examples
    if not (name := args.corpus or bundle.manifest.corpus):
        raise UsageError(f"{bundle.name} was trained on your own data, so name the files to score with --data.")
    from seqdeck.tui.cli.commands.corpora import load_corpus

    return f"the test part of {name}", load_corpus(bundle.task.corpus(name)).test

"""The words after `seqdeck train`. The app's form and `/train` go through the same ones."""

import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NoReturn

from seqdeck.engine.config.settings import require
from seqdeck.engine.data.sets import FORMATS
from seqdeck.engine.errors import SeqdeckError, UsageError
from seqdeck.engine.runs.run import Run
from seqdeck.engine.runs.spec import Spec
from seqdeck.engine.tasks import TASKS, Task
from seqdeck.export.bundle.bundle import Bundle, model_names
from seqdeck.tui.terminal.arguments import (
    add_device,
    add_length,
    add_reading,
    add_sets,
    budget_from,
    check_device,
    check_reading,
)
from seqdeck.workflows.launch import launch


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("task", choices=list(TASKS), metavar="TASK", help=", ".join(TASKS))
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--preset", metavar="NAME", help="the model and how it trains (default: default)")
    start.add_argument("--from", dest="base", metavar="MODEL", help="fine-tune a run, a bundle or a shipped model")
    parser.add_argument("--name", metavar="RUN", help="the run's name (default: TASK-1, TASK-2, ...)")
    data = parser.add_mutually_exclusive_group()
    data.add_argument("--corpus", metavar="NAME", help="a public corpus, downloaded on first use")
    add_sets(data, "--data", "your own files; give it again for another set")
    parser.add_argument(
        "--weights",
        nargs="+",
        action="extend",
        type=float,
        default=[],
        metavar="W",
        help="how often an epoch reads each set",
    )
    add_sets(parser, "--valid", "validate on these files")
    add_reading(parser)
    add_length(parser)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change one of the settings")
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="for the weights and the order of batches")
    add_device(parser)
    parser.add_argument("--overwrite", action="store_true", help="replace the run of that name")
    named = [TASKS[word] for word in parser.get_default("words") or [] if word in TASKS]
    parser.epilog = describe(named[0]) if named else "`seqdeck train TASK --help` lists a task's presets and settings."


def describe(task: Task) -> str:
    lines = [f"--data for {task.name}: {FORMATS[task.name]}", "", "corpora:"]
    lines += [f"  {corpus.name:<12} {corpus.about}" for corpus in task.corpora]
    lines += ["", "presets, each with the settings that --set reaches:"]
    for preset in task.presets:
        settings = " ".join(f"{key}={value}" for key, value in preset.settings.flat().items())
        about = f"{preset.name:<12} {preset.about}; {preset.budget} on {preset.corpus}"
        lines += textwrap.wrap(about, 78, initial_indent="  ", subsequent_indent=" " * 15)
        lines += textwrap.wrap(settings, 78, initial_indent=" " * 15, subsequent_indent=" " * 15)
    return "\n".join(lines)


def choices_for(task: Task) -> dict[str, list[str]]:
    """What may follow a flag, for completion."""
    return {
        "--preset": [preset.name for preset in task.presets],
        "--corpus": [corpus.name for corpus in task.corpora],
        "--from": model_names(),
        "--set": [f"{key}=" for key in task.preset("default").settings.flat()],
    }


class _QuietParser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}.")


def start(words: Sequence[str]) -> Run:
    """Start a run from the words that would follow `seqdeck train`, printing nothing."""
    parser = _QuietParser(add_help=False)
    arguments(parser)
    args = parser.parse_args(words)
    return launch(spec_from(args), args.name, overwrite=args.overwrite)


def spec_from(args: Namespace) -> Spec:
    task = TASKS[args.task]
    base = _base(task, args) if args.base else None
    preset = task.preset(base.manifest.preset if base else args.preset or "default")
    settings = base.manifest.settings if base else preset.settings
    if base and (preset.name == "large" or base.name in TASKS):  # its settings are for a long run on a large corpus
        preset = task.preset("default")
        settings = replace(settings, training=preset.settings.training)
    check_device(args)
    _check_weights(args)
    check_reading(args, has_files=bool(args.data or args.valid))
    require(0 <= args.seed < 2**63, "The seed must be 0 or more, and below 2^63")
    require(args.name not in TASKS, f"{args.name} names the model that ships with seqdeck. Choose another name")
    asked, base_run = budget_from(args), Run.find(base.name) if base else None
    return Spec(
        task=task.name,
        preset=preset.name,
        settings=settings.for_fine_tuning(args.set) if base else settings.changed(args.set),
        base=(base.name if base.name in TASKS or base_run else str(base.folder)) if base else None,
        base_credit=base.manifest.credit if base else "",
        base_command=base_run.spec.command_for(base_run.name) if base_run else "",
        changes=args.set,
        budget=asked if asked.limits else preset.budget,
        corpus=None if args.data else task.corpus(args.corpus or (base and base.manifest.corpus) or preset.corpus).name,
        data=[list(map(_existing, files)) for files in args.data],
        weights=args.weights,
        valid=[list(map(_existing, files)) for files in args.valid],
        columns=args.columns,
        encoding=args.encoding,
        seed=args.seed,
        device=args.device,
        threads=args.threads,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
    )


def _base(task: Task, args: Namespace) -> Bundle:
    base = Bundle.find(args.base)
    require(base.task is task, f"{base.name} is a model for {base.task.name}, not for {task.name}")
    require(args.name != args.base, "Fine-tuning makes a new run, which needs another name")
    require(
        bool(args.data or args.corpus or base.manifest.corpus), "Name what to fine-tune on, with --data or --corpus"
    )
    return base


def _check_weights(args: Namespace) -> None:
    if args.weights:
        require(bool(args.data), "--weights weighs the sets of --data, and there is none")
        require(all(0 < weight <= 1000 for weight in args.weights), "A weight must be above 0, and at most 1,000")
        fits = len(args.data) <= len(args.weights) <= sum(map(len, args.data))
        require(fits, "Give --weights one number for each set of --data")


def _existing(name: str) -> str:
    path = Path(name).expanduser().absolute()
    if not path.exists():
        raise SeqdeckError(f"There is no file {name}.")
    return str(path)

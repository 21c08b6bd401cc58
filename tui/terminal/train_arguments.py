"""The words after `seqdeck train`. The app's form and `/train` go through the same ones."""

import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import fields

from seqdeck.engine.data.sets import FORMATS
from seqdeck.engine.runs.run import Run
from seqdeck.engine.runs.spec import Spec
from seqdeck.engine.tasks import TASKS, Task
from seqdeck.export.bundle.bundle import model_names
from seqdeck.tui.terminal.arguments import (
    QuietParser,
    add_device,
    add_layout,
    add_length,
    add_reading,
    add_sets,
    budget_from,
)
from seqdeck.workflows.config_file import with_config
from seqdeck.workflows.launch import launch
from seqdeck.workflows.train import Request, spec_of


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("task", nargs="?", choices=list(TASKS), metavar="TASK", help=", ".join(TASKS))
    parser.add_argument("--config", metavar="FILE", help="take the flags that are not given from this TOML file")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--preset", metavar="NAME", help="the model and how it trains (default: default)")
    start.add_argument("--from", dest="base", metavar="MODEL", help="fine-tune a run, a bundle or a shipped model")
    parser.add_argument("--family", metavar="MODULE:CLASS", help="train a PyTorch class of your own")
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
    add_layout(parser)
    add_length(parser)
    parser.add_argument("--metric", metavar="NAME", help="what picks the best checkpoint (default: to fit the data)")
    parser.add_argument("--tensorboard", metavar="DIR", help="also write the curves to DIR/RUN")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change one of the settings")
    parser.add_argument("--seed", type=int, metavar="S", help="for the weights and the order of batches")
    add_device(parser)
    parser.set_defaults(device=None)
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
        "--metric": list(task.metrics),
        "--from": model_names(),
        "--set": [f"{key}=" for key in task.preset("default").settings.flat()],
    }


def parsed(words: Sequence[str]) -> Namespace:
    arguments(parser := QuietParser(add_help=False))
    return parser.parse_args(words)


def start(words: Sequence[str]) -> Run:
    """Start a run from the words that would follow `seqdeck train`, printing nothing."""
    args = parsed(words)
    request = request_from(args)
    return launch(spec_of(request), request.name, overwrite=args.overwrite)


def spec_from(args: Namespace) -> Spec:
    return spec_of(request_from(args))


def request_from(args: Namespace) -> Request:
    given = {field.name: getattr(args, field.name) for field in fields(Request) if hasattr(args, field.name)}
    return Request(**with_config(args.config, given | {"budget": budget_from(args), "changes": args.set}))

"""`seqdeck completion`: the lines that teach a shell to ask seqdeck, and the answers that it then gets."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from typing import Any

import argcomplete

from seqdeck.engine.runs.run import Run
from seqdeck.engine.tasks import TASKS
from seqdeck.export.bundle.bundle import Bundle, model_names
from seqdeck.export.bundle.pulled import pulled_names
from seqdeck.tui.terminal.train_arguments import choices_for


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"), metavar="SHELL", help="bash, zsh or fish")
    parser.epilog = (
        'In ~/.bashrc or ~/.zshrc:   eval "$(seqdeck completion bash)"   (or zsh)\n'
        "In fish's config.fish:      seqdeck completion fish | source"
    )


def run(args: Namespace) -> int:
    print(argcomplete.shellcode(["seqdeck"], shell=args.shell))
    return 0


def complete(app: ArgumentParser, commands: Mapping[str, ArgumentParser]) -> None:
    """Answer the shell, and exit."""
    branches = app.add_subparsers()
    for name, parser in commands.items():
        branches.add_parser(name, parents=[parser], add_help=False, help=parser.description)
    argcomplete.autocomplete(app, always_complete_options=False, default_completer=_choices)  # type: ignore[arg-type]


def _choices(action: Any, parsed_args: Namespace, **_: object) -> list[str]:
    """Where there are none, the shell offers files."""
    if action.dest == "run":
        return [run.name for run in Run.all()] + (pulled_names() if action.metavar == "NAME" else [])
    if action.dest == "device":
        return ["auto", "cpu", "cuda"]
    if action.dest == "encoding":
        return [
            "utf-8",
            "utf-16",
            "cp1252",
            "cp1250",
            "cp1251",
            "latin-1",
            "mac-roman",
            "cp850",
            "gb18030",
            "shift_jis",
        ]
    if action.dest in ("model", "models"):
        return model_names()
    name = getattr(parsed_args, "task", None)
    if action.dest == "corpus" and not name:
        name = Bundle.find(parsed_args.models[0]).task.name
    return choices_for(TASKS[name]).get(action.option_strings[0], []) if name and action.option_strings else []

"""The `seqdeck` command: finds the subcommand, and turns errors into messages and exit statuses."""

import argparse
import importlib
import os
import sys
from typing import NoReturn

from seqdeck import engine
from seqdeck.engine.errors import SeqdeckError, UsageError, unknown
from seqdeck.engine.hardware import SHORT_SPIN
from seqdeck.engine.tasks import TASKS
from seqdeck.tui.terminal.printing import say

# A command's module has `arguments(parser)` and `run(args)`, which returns the exit status.
_COMMANDS = {
    "repl": ("repl", "the chat as a line REPL"),
    **{task.name: ("answer", task.about) for task in TASKS.values()},
    "probe": ("probe", "look inside a model: tokens, attention, attribution, layers and heads"),
    "pull": ("pull", "fetch a Hugging Face model, and make it a bundle"),
    "models": ("models", "list the models: shipped, pulled and trained"),
    "train": ("train", "train a model"),
    "sweep": ("sweep", "train a grid of settings and seeds"),
    "runs": ("runs", "list the runs"),
    "watch": ("watch", "follow a run's progress"),
    "stop": ("stop", "stop a run, keeping what it has learnt"),
    "resume": ("resume", "go on with a run, or take a finished one further"),
    "rm": ("remove", "delete a run, or a pulled model"),
    "eval": ("evaluate", "score a model, or compare several"),
    "export": ("export", "make a run into a bundle that works anywhere"),
    "doctor": ("doctor", "show versions, the GPU, and why CUDA is or is not in use"),
    "completion": ("completion", "print what makes Tab complete in bash, zsh or fish"),
}


def _bare_parser(command: str | None) -> argparse.ArgumentParser:
    if command:
        about = _COMMANDS[command][1]
        return argparse.ArgumentParser(
            prog=f"seqdeck {command}",
            description=f"{about[0].upper()}{about[1:]}.",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
    listing = "\n".join(f"  {name:<10} {about}" for name, (_, about) in _COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="seqdeck",
        usage="seqdeck [COMMAND] [options]",
        description="A terminal workbench for small sequence models. By itself, it opens the app.",
        epilog=f"commands:\n{listing}\n\n`seqdeck COMMAND --help` tells more.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"seqdeck {engine.__version__}")
    return parser


def _parser(command: str | None, words: list[str]) -> argparse.ArgumentParser:
    module = importlib.import_module(f"seqdeck.tui.cli.commands.{_COMMANDS[command][0] if command else 'app'}")
    parser = _bare_parser(command)
    parser.set_defaults(command=command, words=words, main=module.run)
    module.arguments(parser)
    return parser


def dispatch(words: list[str]) -> int:
    if "_ARGCOMPLETE" in os.environ:  # a shell is asking
        from seqdeck.tui.cli.commands.completion import complete

        complete(_parser(None, []), {command: _parser(command, []) for command in _COMMANDS})
    command = words[0] if words and not words[0].startswith("-") else None
    if command is not None and command not in _COMMANDS:
        raise unknown("command", command, _COMMANDS)
    parser = _parser(command, words)
    rest = words[1:] if command else words
    # Mixing text with options is friendlier, but argparse then loses what follows a `--`.
    args = parser.parse_args(rest) if "--" in rest else parser.parse_intermixed_args(rest)
    return int(args.main(args))


def main() -> NoReturn:
    os.environ |= SHORT_SPIN | os.environ  # for the commands that come to load PyTorch
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        status = dispatch(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0
    except (SeqdeckError, OSError) as error:
        say(f"seqdeck: {error}")
        status = 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        status = 130
    sys.exit(status)

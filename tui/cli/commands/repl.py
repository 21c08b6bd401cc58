"""`seqdeck repl`."""

import sys
from argparse import ArgumentParser, Namespace

from seqdeck.tui.chat.conversation import Conversation
from seqdeck.tui.chat.preferences import Preferences
from seqdeck.tui.terminal.arguments import add_device, check_device


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--model", help="start with this run, bundle or task")
    add_device(parser)


def conversation_from(args: Namespace) -> Conversation:
    """Only a person at a terminal takes up where they left off: a script gets the same chat every time."""
    check_device(args)
    conversation = Conversation(
        device=args.device, threads=args.threads, preferences=Preferences() if sys.stdin.isatty() else None
    )
    if args.model:
        conversation.choose(args.model)
    if args.device.startswith("cuda"):
        conversation.loaded()  # fails here, with an exit status, if CUDA is not to be had
    return conversation


def run(args: Namespace) -> int:
    from seqdeck.tui.chat.repl import Repl

    Repl(conversation_from(args)).run()
    return 0

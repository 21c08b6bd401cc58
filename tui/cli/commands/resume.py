"""`seqdeck resume`."""

from argparse import ArgumentParser, Namespace

from seqdeck.tui.cli.commands.train import attend, is_other_rank
from seqdeck.tui.terminal.arguments import add_device, add_length, budget_from, check_device
from seqdeck.workflows.launch import resume


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="it goes on from its last checkpoint; a length is its new total")
    add_length(parser)
    add_device(parser)
    parser.set_defaults(device=None)


def run(args: Namespace) -> int:
    check_device(args)
    if is_other_rank():
        return 0
    return attend(resume(args.run, budget_from(args), device=args.device, threads=args.threads), detach=args.detach)

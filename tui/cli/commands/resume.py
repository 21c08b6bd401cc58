"""`seqdeck resume`."""

from argparse import ArgumentParser, Namespace

from seqdeck.engine.config.checks import require
from seqdeck.tui.cli.commands import sweep
from seqdeck.tui.cli.commands.train import attend, is_other_rank
from seqdeck.tui.terminal.arguments import add_device, add_family, add_length, budget_from, check_device, import_family
from seqdeck.workflows.launch import resume
from seqdeck.workflows.sweep import Sweep


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="it goes on from its last checkpoint; a length is its new total")
    add_length(parser)
    add_family(parser)
    add_device(parser)
    parser.set_defaults(device=None)


def run(args: Namespace) -> int:
    check_device(args)
    import_family(args)
    if found := Sweep.find(args.run):
        require(not budget_from(args).limits, "A sweep keeps its length. Resume one of its runs to take that further")
        return sweep.attend(found, detach=args.detach)
    if is_other_rank():
        return 0
    return attend(resume(args.run, budget_from(args), device=args.device, threads=args.threads), detach=args.detach)

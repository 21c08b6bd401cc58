"""`seqdeck doctor`: it tries CUDA for real, in both libraries."""

from argparse import ArgumentParser, Namespace
from collections import Counter

from seqdeck.tui.terminal.arguments import add_device, check_device
from seqdeck.tui.terminal.printing import printable
from seqdeck.tui.terminal.styled import Trimmed, console, table, text
from seqdeck.workflows import doctor


def arguments(parser: ArgumentParser) -> None:
    about = "also train, export and ask a tiny model of each task, and try each fast path; exit 1 if any fails"
    parser.add_argument("--check", action="store_true", help=about)
    add_device(parser)


def run(args: Namespace) -> int:
    check_device(args)
    report = table("", "")
    for facts in doctor.facts(args.device):
        for name, fact in facts.items():
            report.add_row(text(name, "bold"), text(fact))
        report.add_row()
    console().print(Trimmed(report))
    if not args.check:
        return 0
    results: Counter[str] = Counter()
    for check in doctor.checks(args.device, args.threads):
        print(printable(str(check)), flush=True)
        results[check.result] += 1
    print(f"\n{results['passed']} passed, {results['FAILED']} failed, {results['skipped']} skipped")
    return 1 if results["FAILED"] else 0

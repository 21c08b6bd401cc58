"""`seqdeck train`: start a run and follow it."""

import os
import signal
from argparse import Namespace

from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.runs.run import Run
from seqdeck.tui.terminal.printing import say
from seqdeck.tui.terminal.pulling import find_model
from seqdeck.tui.terminal.train_arguments import arguments, request_from
from seqdeck.workflows.launch import launch
from seqdeck.workflows.train import spec_of

__all__ = ["arguments", "run"]


def run(args: Namespace) -> int:
    request = request_from(args)
    if request.base:
        find_model(request.base, task=request.task, to_train=True)
    spec = spec_of(request)
    if is_other_rank():
        return 0
    return attend(launch(spec, request.name, overwrite=args.overwrite), detach=args.detach)


def is_other_rank() -> bool:
    """Under `torchrun`, every process but the first only computes. If this is one of those, do so to the end."""
    if "TORCHELASTIC_RUN_ID" not in os.environ or os.environ["RANK"] == "0":
        return False
    from seqdeck.engine.training.loop import train_other_rank

    for signal_number in (signal.SIGINT, signal.SIGTERM):  # rank 0 hears them too, and stops the group in order
        signal.signal(signal_number, signal.SIG_IGN)
    try:
        train_other_rank()
    except RuntimeError as error:
        raise SeqdeckError(f"Process {os.environ['RANK']} ended: {str(error).splitlines()[0]}") from error
    return True


def attend(started: Run, *, detach: bool) -> int:
    """Follow a run that this command started. If the terminal is lost, the run trains on by itself."""
    from seqdeck.tui.views.follow import follow, report_end

    if detach:
        say(f"{started.name} is training. `seqdeck watch {started.name}` follows it.")
        print(started.name)
        return 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        follow(started)
    except KeyboardInterrupt:
        started.ask_to_stop()
        say("Stopping: the run saves first. Ctrl-C again leaves it to do that by itself.")
        follow(started)
        report_end(started)
        raise
    return report_end(started)

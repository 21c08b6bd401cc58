"""The reminder, on leaving, that runs go on training."""

from seqdeck.engine.runs.run import Run
from seqdeck.tui.terminal.printing import say


def tell_of_live_runs() -> None:
    for run in Run.all():
        if run.is_live:
            say(f"{run.name} trains on. Come back with `seqdeck` or `seqdeck watch {run.name}`.")

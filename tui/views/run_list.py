"""The runs as rows of a table, for `seqdeck runs` and the Runs tab."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.runs.run import Run
from seqdeck.engine.tasks import TASKS, metric_of
from seqdeck.engine.tasks.metrics.formatting import duration
from seqdeck.tui.views import run_text


def _score(run: Run) -> tuple[str, float]:
    metric, best = metric_of(run), run.history.best
    return run.spec.task, best.metrics[metric.name] * (1 if metric.higher_is_better else -1) if best else -float("inf")


ORDERS: dict[str, Callable[[Run], Any]] = {
    "run": lambda run: run.name,
    "task": lambda run: run.spec.task,
    "state": lambda run: run.history.state,
    "steps": lambda run: run.history.step,
    "time": lambda run: run.history.seconds,
    "best": _score,
    "started": lambda run: run.spec.created,
}


def cells(run: Run) -> list[str]:
    history, started = run.history, datetime.fromisoformat(run.spec.created).astimezone()
    when = f"{started:%H:%M}" if started.date() == datetime.now().date() else f"{started:%b %d}"
    score = run_text.score(run, history.best)
    task = run.spec.task + f" {run.spec.preset}" * (run.spec.preset != "default")
    return [run.name, task, history.state, f"{history.step:,}", duration(history.seconds), score, when]


def grouped(runs: Sequence[Run]) -> list[tuple[str, Run]]:
    """With a sweep's runs together, where the first of them was, each after its part of a bracket around them."""
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(run.spec.sweep or run.name, []).append(run)
    found: list[tuple[str, Run]] = []
    for group in groups.values():
        found += zip(["┌", *"│" * (len(group) - 2), "└"] if group[1:] else [""], group, strict=True)
    return found


class Listing:
    """Keeps its runs between looks, so that each look reads only what is new."""

    def __init__(self) -> None:
        self._known: dict[str, Run] = {}

    def refresh(self) -> tuple[list[Run], list[str]]:
        """The runs that can be read, and a word on each of the others."""
        known, self._known, problems = self._known, {}, []
        for found in Run.all():
            run = known.get(found.name, found)
            try:
                run.refresh(every_step=False)
                if run.spec.task not in TASKS:
                    raise SeqdeckError(f"This seqdeck has no task {run.spec.task!r}.")
                self._known[run.name] = run
            except (SeqdeckError, OSError) as error:
                problems.append(f"Skipped {run.name}: {error}")
        return list(self._known.values()), problems

"""A model's scores, laid out for reading."""

from collections.abc import Sequence
from typing import Any

from rich.console import Group, RenderableType

from seqdeck.engine.tasks import Task
from seqdeck.engine.tasks.answers import Prediction, Report
from seqdeck.engine.tasks.metrics.formatting import format_metric, metric_label
from seqdeck.tui.terminal.styled import Trimmed, table, text
from seqdeck.tui.views import run_text

_WORST = 3
_LONGEST = 300  # characters of an example that are shown


def show_report(title: str, task: Task, report: Report) -> RenderableType:
    metrics = table("", "")
    for name, value in report.summary.items():
        metrics.add_row(text(metric_label(name), "dim"), text(format_metric(name, value)))
    shown: list[RenderableType] = [text(title, "bold"), metrics, *(text(note, "yellow") for note in report.notes)]
    parts = [{"part": name} | found for name, found in report.parts.items()]
    for rows in (parts, *report.tables.values()):
        shown += ["", _table(rows)] if rows else []
    if worst := _worst(task, report.predictions):
        shown += ["", text("The worst examples", "bold"), run_text.samples(worst)]
    return Trimmed(Group(*shown))


def _table(rows: Sequence[dict[str, Any]]) -> RenderableType:
    names = [name for name in rows[0] if name != "signature"]
    numbers = tuple(metric_label(name) for name in names if not isinstance(rows[0][name], str))
    made = table(*map(metric_label, names), right=numbers)
    for row in rows:
        made.add_row(*(text(format_metric(name, row[name])) for name in names))
    return made


def _worst(task: Task, predictions: Sequence[Prediction]) -> list[dict[str, str]]:
    wrong = [one for one in predictions if one.prediction != one.target]
    ranked = sorted(zip(task.badness(wrong), wrong, strict=True), reverse=True)[:_WORST]
    return [
        {name: part[:_LONGEST] + "…" * (len(part) > _LONGEST) for name, part in one._asdict().items()}
        for _, one in ranked
    ]

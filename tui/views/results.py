"""Tables that set models side by side: a sweep's means, and a test's scores with their significance."""

from collections.abc import Sequence
from typing import Any

from rich.console import Group, RenderableType

from seqdeck.engine.tasks.metrics import Metric
from seqdeck.engine.tasks.metrics.formatting import format_metric, metric_label
from seqdeck.tui.terminal.styled import Trimmed, table, text
from seqdeck.workflows.compare import Comparison

_LEVEL = 0.05


def sweep_table(rows: Sequence[dict[str, Any]]) -> RenderableType:
    scored = [row for row in rows if row["runs"]]
    metric = Metric(scored[0]["metric"] if scored else "score")
    best = (max if metric.higher_is_better else min)((row["mean"] for row in scored), default=None)
    numbers = ("runs", f"validation {metric_label(metric.name)}", "± std")
    made = table(*rows[0]["settings"], *numbers, right=numbers)
    for row in rows:
        mean, spread = ("" if row[key] is None else format_metric(metric.name, row[key]) for key in ("mean", "std"))
        cells = [*row["settings"].values(), str(len(row["runs"])), mean, spread]
        made.add_row(*(text(cell, "bold" if row["runs"] and row["mean"] == best else "") for cell in cells))
    return Trimmed(made)


def comparison_table(comparison: Comparison) -> RenderableType:
    first = comparison.evaluations[0]
    made = table("metric", "model", "score", "95% interval", "p", right=("score", "95% interval"))
    for name, estimates in comparison.estimates.items():
        for number, (evaluation, estimate) in enumerate(zip(comparison.evaluations, estimates, strict=True)):
            p_value = estimate.p_value
            test = "" if p_value is None else f"{p_value:.4f}" + (" *" if p_value < _LEVEL else "")
            cells = [
                "" if number else metric_label(name),
                evaluation.loaded.bundle.name,
                format_metric(name, evaluation.report.metrics[name]),
                f"{format_metric(name, estimate.low)} to {format_metric(name, estimate.high)}",
                test,
            ]
            made.add_row(*(text(cell, "bold" if name == comparison.metric else "") for cell in cells))
    title = text(f"{len(first.report.predictions):,} examples of {first.data}", "bold")
    legend = text(f"p is of a paired test against {first.loaded.bundle.name}; * marks p < {_LEVEL}.", "dim")
    return Trimmed(Group(title, made, legend))

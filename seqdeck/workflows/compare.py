"""Scoring several models on the same examples, and testing each against the first."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from seqdeck.engine.config.checks import require
from seqdeck.engine.data.examples import Example
from seqdeck.engine.errors import unknown
from seqdeck.engine.tasks.metrics.significance import TESTED, Estimate, estimates
from seqdeck.workflows.evaluate import Evaluation
from seqdeck.workflows.sweep import Sweep


@dataclass(frozen=True)
class Comparison:
    evaluations: list[Evaluation]
    metric: str  # the one that `p_value` is of
    estimates: dict[str, list[Estimate]]  # by metric, for each model

    def records(self) -> list[dict[str, Any]]:
        """As JSON gives them."""
        records = []
        for number, evaluation in enumerate(self.evaluations):
            own = {name: found[number] for name, found in self.estimates.items()}
            record = evaluation.record() | {"metric": self.metric}
            record["intervals"] = {name: [one.low, one.high] for name, one in own.items()}
            if number:
                record["p_value"] = own[self.metric].p_value
                record["p_values"] = {name: one.p_value for name, one in own.items()}
            records.append(record)
        return records


def models_in(names: Sequence[str]) -> list[str]:
    """With the runs of a sweep in place of its name."""
    require(bool(names), "Name a model")
    models = []
    for name in names:
        models += list(sweep.plan) if (sweep := Sweep.find(name)) else [name]
    return models


def compare(evaluations: list[Evaluation], metric: str | None = None) -> Comparison:
    reports, task = [one.report for one in evaluations], evaluations[0].loaded.bundle.task
    shared = [name for name in TESTED if all(name in report.metrics for report in reports)]
    if metric is None:
        pairs = [one[:2] for one in reports[0].predictions]
        metric = task.metric_for([Example(*pair) for pair in pairs]).name
        metric = "f1" if "f1" in shared else metric
    if metric not in shared:
        raise unknown("metric", metric, shared)
    names = [metric, *(name for name in shared if name != metric)]
    predictions = [report.predictions for report in reports]
    return Comparison(evaluations, metric, {name: estimates(name, predictions) for name in names})

"""Runs as records, for a script or a spreadsheet."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from seqdeck.engine.data.formats import delimited
from seqdeck.engine.runs.run import Run
from seqdeck.engine.tasks import metric_of


def record_of(run: Run) -> dict[str, Any]:
    spec, history = run.spec, run.history
    return {
        "name": run.name,
        "task": spec.task,
        "preset": spec.preset,
        "base": spec.base,
        "family": spec.family or spec.settings.family,
        "sweep": spec.sweep,
        "corpus": spec.corpus,
        "data": [file for files in spec.data for file in files],
        "data_hash": (history.read.data_hash or None) if history.read else None,
        "seed": spec.seed,
        "state": history.state,
        "pid": history.launched.pid if history.launched else None,
        "step": history.step,
        "seconds": history.seconds,
        "metric": metric_of(run).name,
        "best": {"step": history.best.step, "loss": history.best.loss, **history.best.metrics}
        if history.best
        else None,
        "fine_tuned": asdict(history.fine_tuned) if history.fine_tuned else None,
        "budget": spec.budget.limits,
        "settings": {"tokens": spec.settings.tokens, **spec.settings.flat()},
        "message": history.ended.message if history.ended else "",
        "created": spec.created,
    }


def as_csv(records: Sequence[dict[str, Any]]) -> str:
    """What is nested gets columns such as `best.bleu` and `settings.width`."""
    rows = [_flat(record) for record in records]
    names = list(dict.fromkeys(name for row in rows for name in row))
    return delimited.written([names, *([row.get(name, "") for name in names] for row in rows)], ",") if rows else ""


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    cells: dict[str, str] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            cells |= _flat(value, f"{prefix}{name}.")
        elif value is not None:
            cells[prefix + name] = " ".join(value) if isinstance(value, list) else str(value)
    return cells

"""Scoring a model."""

import os
from pathlib import Path
from typing import Any, Unpack

from seqdeck.engine.errors import as_our_errors
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.model import Model, name_of
from seqdeck.search import Search, options_of
from seqdeck.training import Run
from seqdeck.workflows import evaluate as workflow
from seqdeck.workflows.files import Data, as_sets


def evaluate(
    model: str | os.PathLike[str] | Model | Run,
    *,
    data: Data | None = None,
    corpus: str | None = None,
    columns: str | None = None,
    encoding: str | None = None,
    backend: str = "onnx",
    device: str = "auto",
    threads: int | None = None,
    predictions: str | os.PathLike[str] | None = None,
    **search: Unpack[Search],
) -> dict[str, Any]:
    """What `seqdeck eval --json` writes."""
    name = model.name if isinstance(model, Run) else name_of(model)
    with as_our_errors(), as_sets(Bundle.find(name).task.name, data) as (files, _):
        if path := Path(predictions).expanduser() if predictions else None:
            workflow.require_new(path)
        found = workflow.evaluate(
            name,
            workflow.TestData(corpus=corpus, files=files, columns=columns, encoding=encoding),
            options_of(search),
            backend=backend,
            device=device,
            threads=threads,
        )
        if path:
            found.write_predictions(path)
    return found.record()

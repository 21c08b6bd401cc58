"""Scoring a model."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Unpack

from seqdeck.engine.errors import as_our_errors
from seqdeck.model import Model, name_of
from seqdeck.search import Search, options_of
from seqdeck.training import Run, use_family
from seqdeck.workflows import compare as comparing
from seqdeck.workflows import evaluate as workflow
from seqdeck.workflows.files import Data, as_sets
from seqdeck.workflows.pull import find


def evaluate(
    model: str | os.PathLike[str] | Model | Run,
    *,
    data: Data | None = None,
    corpus: str | None = None,
    columns: str | None = None,
    encoding: str | None = None,
    format: str | None = None,
    checkpoint: str = "best",
    family: str | type | None = None,
    backend: str = "onnx",
    device: str = "auto",
    threads: int | None = None,
    predictions: str | os.PathLike[str] | None = None,
    **search: Unpack[Search],
) -> dict[str, Any]:
    """What `seqdeck eval --json` writes."""
    name = _name(model)
    use_family(family)
    with as_our_errors(), as_sets(find(name).task.name, data) as (files, _):
        if path := Path(predictions).expanduser() if predictions else None:
            workflow.require_new(path)
        [found] = workflow.evaluate(
            [name],
            workflow.TestData(corpus=corpus, files=files, columns=columns, encoding=encoding, format=format),
            options_of(search),
            backend=backend,
            checkpoint=checkpoint,
            device=device,
            threads=threads,
        )
        if path:
            found.write_predictions(path)
    return found.record()


def compare(
    models: Iterable[str | os.PathLike[str] | Model | Run],
    *,
    data: Data | None = None,
    corpus: str | None = None,
    columns: str | None = None,
    encoding: str | None = None,
    format: str | None = None,
    metric: str | None = None,
    checkpoint: str = "best",
    family: str | type | None = None,
    backend: str = "onnx",
    device: str = "auto",
    threads: int | None = None,
    **search: Unpack[Search],
) -> list[dict[str, Any]]:
    """What `seqdeck eval A B ... --json` writes. A sweep's name stands for its runs."""
    names = comparing.models_in([models] if isinstance(models, str) else list(map(_name, models)))
    use_family(family)
    with as_our_errors(), as_sets(find(names[0]).task.name, data) as (files, _):
        found = workflow.evaluate(
            names,
            workflow.TestData(corpus=corpus, files=files, columns=columns, encoding=encoding, format=format),
            options_of(search),
            backend=backend,
            checkpoint=checkpoint,
            device=device,
            threads=threads,
        )
    return comparing.compare(found, metric).records()


def _name(model: str | os.PathLike[str] | Model | Run) -> str:
    return model.name if isinstance(model, Run) else name_of(model)

"""Pulling a model from Hugging Face, and listing those that are here."""

import os
import sys

from seqdeck.engine.errors import as_our_errors
from seqdeck.engine.text.display import printable
from seqdeck.export.bundle.pulled import Wanted
from seqdeck.model import name_of
from seqdeck.workflows import pull as workflow
from seqdeck.workflows.listing import ModelInfo, info_of, listed_models


def pull(
    source: str | os.PathLike[str],
    *,
    name: str | None = None,
    precision: str = "fp32",
    prefix: str = "",
    source_language: str = "",
    target_language: str = "",
    progress: bool = False,
) -> ModelInfo:
    """As `seqdeck pull`: `source` is hf:ORG/NAME[@REVISION], or a transformers model's folder."""

    def tell(news: workflow.News) -> None:
        if progress and news.lasting:
            print(printable(news.text), file=sys.stderr, flush=True)  # noqa: T201

    wanted = Wanted(
        source=name_of(source),
        precision=precision,
        prefix=prefix,
        source_language=source_language,
        target_language=target_language,
    )
    with as_our_errors():
        return info_of(workflow.finish(workflow.pulling(wanted, name), tell))


def models() -> list[ModelInfo]:
    """The shipped models, the pulled ones, and then the runs that can answer, the newest first."""
    with as_our_errors():
        return listed_models()


def remove(name: str) -> None:
    """Delete a pulled model, or a run."""
    with as_our_errors():
        workflow.remove(name)

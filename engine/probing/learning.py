"""Watching a model learn: a run keeps the answer to each pin, and its attention, at every validation."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from seqdeck.engine.errors import UsageError
from seqdeck.engine.probing.maps import attention_weights
from seqdeck.engine.probing.parts import parts_of
from seqdeck.engine.probing.result import Probe
from seqdeck.engine.runs.run import Run
from seqdeck.engine.storage import private_folder, reading, write_json
from seqdeck.engine.tasks import Model
from seqdeck.engine.tasks.answers import Answer

_MOST_TOKENS = 48  # on either side of a map that is kept


def _path(run: Run, step: int) -> Path:
    return run.folder / "learning" / f"{step}.json"


def keep(run: Run, step: int, model: Model, answers: Sequence[Answer]) -> None:
    private_folder(_path(run, step).parent)
    kept = {answer.input: _snapshot(model, answer) for answer in answers if not answer.refused}
    write_json(_path(run, step), kept, indent=None, private=True)


def _snapshot(model: Model, answer: Answer) -> dict[str, Any]:
    """The attention is the mean of the last layer's heads, over the first sentence."""
    snapshot: dict[str, Any] = {"output": answer.output, "tokens": [], "ids": [], "source_tokens": [], "weights": []}
    if not (answer.trace and model.stepper.attends):
        return snapshot
    try:
        part = parts_of(model, answer)[0].first(_MOST_TOKENS)
    except UsageError:  # it wrote nothing
        return snapshot
    weights = attention_weights(model, part.source, part.fed, len(part.written))[-1].mean(axis=0)
    columns = slice(_MOST_TOKENS) if part.source else slice(-_MOST_TOKENS, None)
    return snapshot | {
        "tokens": part.written_names,
        "ids": part.written,
        "source_tokens": (part.source_names or part.fed_names)[columns],
        "weights": np.nan_to_num(weights[:, columns]).astype(float).round(3).tolist(),
    }


def followed(run: Run) -> list[Probe]:
    """A probe for each input that the run has kept, the pins first. `values` are (validation, token, looked at)."""
    run.refresh()
    by_input: dict[str, dict[int, dict[str, Any]]] = {}
    for step in sorted({validated.step for validated in run.history.validations}, reverse=True):
        if _path(run, step).exists():
            with reading(_path(run, step)) as stored:
                for text, snapshot in stored.items():
                    shape = len(snapshot["tokens"]), len(snapshot["source_tokens"])
                    weights = np.array(snapshot["weights"], np.float32).reshape(shape)
                    kept = {name: snapshot[name] for name in ("output", "tokens", "ids", "source_tokens")}
                    by_input.setdefault(text, {})[step] = kept | {"weights": weights}
    if not by_input:
        raise UsageError(f"The run {run.name} has kept no answers. It keeps them at each validation.")
    return [_over_time(text, dict(sorted(snapshots.items()))) for text, snapshots in by_input.items()]


def _over_time(text: str, snapshots: dict[int, dict[str, Any]]) -> Probe:
    maps = [snapshot.pop("weights") for snapshot in snapshots.values()]
    values = np.zeros((len(maps), *np.max([one.shape for one in maps], axis=0)), np.float32)
    for padded, one in zip(values, maps, strict=True):
        padded[: one.shape[0], : one.shape[1]] = one
    validations = [{"step": step, **snapshot} for step, snapshot in snapshots.items()]
    return Probe(
        view="learning", input=text, values=values, details={"validations": validations}, **snapshots[max(snapshots)]
    )

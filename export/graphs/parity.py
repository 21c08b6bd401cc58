"""The check that every export must pass: ONNX Runtime says what PyTorch says."""

import math
from typing import Any

import numpy as np

from seqdeck.engine.data.ragged import Encoded, Floats, Ids, batches_by_length
from seqdeck.engine.decoding.interface import Labeller, Stepper, feed, read
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.training.batches import LONGEST_ROW

TOLERANCE = 2e-3  # in log-probability; float32 noise is a hundredth of it
ROUNDING_TOLERANCE = 0.02  # nats a prediction
_LONGEST = 200
_STEPS = 3
_BATCH_TOKENS = 1024


def predictions(backend: Stepper | Labeller, data: Encoded) -> Floats:
    """Log-probabilities (predictions, choices) from a backend that is used in every way that search uses it."""
    rows = np.arange(len(data.lengths))
    batches = [rows[:1], np.resize(rows[1:] if len(rows) > 1 else rows, 7)]  # traces have 2 rows
    return np.concatenate([part for batch in batches for part in _predict(backend, data, batch)])


def _predict(backend: Stepper | Labeller, data: Encoded, rows: Ids) -> list[Floats]:
    return _labels(backend, data, rows) if isinstance(backend, Labeller) else _steps(backend, data, rows)


def _labels(backend: Labeller, data: Encoded, rows: Ids) -> list[Floats]:
    return [backend.label(data.source.padded(rows))[data.source.layout(rows)[0]]]


def _steps(backend: Stepper, data: Encoded, rows: Ids) -> list[Floats]:
    """A whole target at once; then its beginning, and single tokens among rows that are doubled and reordered."""
    fresh = backend.start(data.source.padded(rows)[:, :_LONGEST])
    target = data.target.padded(rows)[:, :_LONGEST]
    found = [feed(backend, target[:, :-1], fresh)[0][target[:, 1:] != data.target.pad]]
    columns = range(max(1, target.shape[1] // 2 - 1), target.shape[1])[:_STEPS]
    last, state = read(backend, target[:, : columns.start], fresh)
    found.append(last[target[:, columns.start - 1] != data.target.pad])
    target, state = target.repeat(2, axis=0), backend.select(state, np.arange(len(rows)).repeat(2))
    for column in columns:
        target, backwards = target[::-1].copy(), np.arange(len(target))[::-1].copy()
        state = backend.select(state, backwards, backwards[len(rows) :])
        log_probs, state = backend.step(target[:, column, None], state)
        found.append(log_probs[target[:, column, None] != data.target.pad])
    return found


def rehearse(backend: Stepper | Labeller, data: Encoded, count: int) -> None:
    """Have the backend read that many rows, from all over the data."""
    rows = np.flatnonzero(data.lengths <= LONGEST_ROW)
    rows = rows[:: math.ceil(len(rows) / count)]
    for batch in batches_by_length(data.lengths[rows], tokens=_BATCH_TOKENS):
        _predict(backend, data, rows[batch])


def compare(
    *,
    onnx: Floats,
    torch: Floats,
    quantized: Floats,
    unquantized: Floats,
    precision: str,
    rounding_tolerance: float = ROUNDING_TOLERANCE,
) -> dict[str, Any]:
    """`onnx` and `torch` are exact on the stored weights, `quantized` is what a CPU will answer, and `unquantized`
    is PyTorch on the checkpoint's weights."""
    difference = float(np.abs(onnx - torch).max()) if onnx.shape == torch.shape else np.inf
    if not difference <= TOLERANCE:
        raise SeqdeckError(
            f"The export failed: ONNX Runtime and PyTorch disagree by {difference:.2g} in log-probability, "
            f"where {TOLERANCE:g} is allowed. `seqdeck doctor` shows the versions in use."
        )
    rounding = max(0.0, float((np.exp(unquantized) * (unquantized - quantized)).sum(axis=1).mean()))
    if rounding > rounding_tolerance:
        raise SeqdeckError(
            f"The export failed: {precision} changes this model's predictions by {rounding:.3f} nats, "
            f"where {rounding_tolerance:g} is allowed. Use --precision fp32."
        )
    return {
        "passed": True,
        "predictions": len(onnx),
        "largest_difference": difference,
        "tolerance": TOLERANCE,
        "rounding_nats": rounding,
    }

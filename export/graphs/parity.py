"""The check that every export must pass: ONNX Runtime says what PyTorch says."""

from typing import Any

import numpy as np

from engine.data.ragged import PAD, Encoded, Floats, Ids
from engine.decoding.interface import Labeller, feed
from engine.errors import SeqdeckError

TOLERANCE = 2e-3  # in log-probability; float32 noise is a hundredth of it
ROUNDING_TOLERANCE = 0.02  # nats a prediction
_LONGEST = 200
_STEPS = 3


def predictions(backend: Any, data: Encoded) -> Floats:
    """Log-probabilities (predictions, choices) from a backend that is used in every way that search uses it."""
    rows = np.arange(len(data.lengths))
    batches = [rows[:1], np.resize(rows[1:] if len(rows) > 1 else rows, 7)]  # traces have 2 rows
    predict = _labels if isinstance(backend, Labeller) else _steps
    return np.concatenate([part for batch in batches for part in predict(backend, data, batch)])


def _labels(backend: Any, data: Encoded, rows: Ids) -> list[Floats]:
    return [backend.label(data.source.padded(rows))[data.source.layout(rows)[0]]]


def _steps(backend: Any, data: Encoded, rows: Ids) -> list[Floats]:
    """A whole target at once; then a prefix that is padded on the left, and single tokens among reordered rows."""
    fresh = backend.start(data.source.padded(rows)[:, :_LONGEST])
    target = data.target.padded(rows)[:, :_LONGEST]
    found = [feed(backend, target, fresh)[0][target != PAD]]
    target = data.target.padded(rows, left=True)[:, -_LONGEST:]
    columns = range(max(1, target.shape[1] - _STEPS), target.shape[1])
    _, state = feed(backend, target[:, : columns.start], fresh)
    for column in columns:
        order = np.append(np.arange(len(target))[::-1], 0)
        target = target[order]
        log_probs, state = backend.step(target[:, column, None], backend.select(state, order))
        found.append(log_probs[target[:, column, None] != PAD])
    return found


def compare(*, onnx: Floats, torch: Floats, unrounded: Floats, precision: str) -> dict[str, Any]:
    """`torch` is PyTorch on the stored weights, and `unrounded` is PyTorch on the checkpoint's."""
    difference = float(np.abs(onnx - torch).max()) if onnx.shape == torch.shape else np.inf
    if not difference <= TOLERANCE:
        raise SeqdeckError(
            f"The export failed: ONNX Runtime and PyTorch disagree by {difference:.2g} in log-probability, "
            f"where {TOLERANCE:g} is allowed. `seqdeck doctor` shows the versions in use."
        )
    rounding = max(0.0, float((np.exp(unrounded) * (unrounded - torch)).sum(axis=1).mean()))
    if rounding > ROUNDING_TOLERANCE:
        raise SeqdeckError(
            f"The export failed: {precision} changes this model's predictions by {rounding:.3f} nats, "
            f"where {ROUNDING_TOLERANCE:g} is allowed. Use --precision fp32."
        )
    return {
        "passed": True,
        "predictions": len(onnx),
        "largest_difference": difference,
        "tolerance": TOLERANCE,
        "rounding_nats": rounding,
    }

"""Where a model looked while it wrote, as far as its own graphs tell."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from seqdeck.engine.config.families import OwnConfig
from seqdeck.engine.data.ragged import Floats, Ragged
from seqdeck.engine.errors import UsageError
from seqdeck.engine.tasks import Model

# The output over the source, the source over itself, the output over what came before it, and a prompt over itself.
KINDS = ("cross", "encoder", "decoder", "prompt")
UNKNOWN_PARTS = "seqdeck cannot find that attention in a class of your own."
_SPAN = 128  # tokens that are fed at once


def kinds_of(model: Model) -> tuple[str, ...]:
    """Those that a model of its task may have, the usual one first."""
    if not model.task.searches:
        return ("encoder",)
    return ("decoder", "prompt") if model.task.open_ended else KINDS[:3]


def attention_kind(model: Model, asked: str | None) -> str:
    kinds = kinds_of(model)
    if isinstance(model.settings.model, OwnConfig) and not (model.task.searches and model.stepper.attends):
        raise UsageError(UNKNOWN_PARTS)
    if model.task.searches and not model.stepper.attends:
        raise UsageError("This model has no attention: all that it knows of its input is in a state of fixed size.")
    if asked is not None and asked not in kinds:
        raise UsageError(f"This model has no {asked} attention. Choose from: {', '.join(kinds)}.")
    return asked or kinds[0]


def graph_kinds(model: Model) -> tuple[str, ...]:
    """Those that `attention_weights` gives. The others need PyTorch."""
    return kinds_of(model) if model.task.open_ended else ("cross",)


def attention_weights(model: Model, source: Sequence[Any], fed: Sequence[int], count: int) -> Floats:
    """(layers, heads, count, looked at) for the last tokens that are fed: over the source, or else over all fed."""
    network, tokens, first = model.stepper, np.array([fed]), len(fed) - count
    state, span = (
        network.start(Ragged.of([source], model.tokenizer.special.pad).padded()),
        1 if network.stepwise else _SPAN,
    )
    for start in range(0, first, span):
        state = network.step(tokens[:, start : min(start + span, first)], state)[1]
    found = None
    for start in range(first, len(fed), span):
        end = min(start + span, len(fed))
        weights = network.attention(tokens[:, start:end], state)[0]
        if found is None:
            found = np.zeros((*weights.shape[:2], count, weights.shape[-1] if source else len(fed)), np.float32)
        columns = slice(None) if source else slice(end - weights.shape[-1], end)  # a window forgets the earliest
        found[:, :, start - first : end - first, columns] = weights
        if end < len(fed):
            state = network.step(tokens[:, start:end], state)[1]
    assert found is not None
    return found

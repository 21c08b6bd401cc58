"""Tracing a transformers model with our fused norms and rotations, and without its copies of shared keys and values.

No architecture is named. A part that looks like one of these is computed both ways, and ours is kept if the two agree.
Whichever no output depends on is dropped from the graph.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor, nn

from seqdeck.export.graphs.fusion import normalised, rotated

Part = Callable[..., Any]
_CHANGES_SCORES = ("softcap", "s_aux", "position_bias")  # and might not show on the few tokens of a trace


def _if_same(ours: Tensor, theirs: Tensor) -> Tensor:
    return ours if ours.shape == theirs.shape and torch.allclose(ours, theirs, rtol=1e-4, atol=1e-5) else theirs


def _norm(theirs: Part, weight: Tensor, epsilon: float, x: Tensor) -> Tensor:
    return _if_same(normalised(x, weight, epsilon), theirs(x))


def _rotation(halves: dict[Tensor, Tensor], theirs: Part, *args: Any, **kwargs: Any) -> Any:
    found = theirs(*args, **kwargs)
    if kwargs or [getattr(one, "ndim", 0) for one in args] != [4, 4, 3, 3] or args[0].shape[3] != args[2].shape[2]:
        return found
    queries, keys, *angles = args
    for one in angles:
        if one not in halves:  # once for all the layers
            halves[one] = one[:, :, : int(one.shape[2]) // 2].expand(queries.shape[0], -1, -1)
    cos, sin = (halves[one] for one in angles)
    return tuple(_if_same(rotated(x, cos, sin), own) for x, own in zip((queries, keys), found, strict=True))


def _attention(theirs: Part, module: nn.Module, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:
    """The heads that share their keys are simply more queries."""
    found, weights = theirs(module, *args, **kwargs)
    if len(args) != 4 or not kwargs.get("scaling") or any(kwargs.get(name) is not None for name in _CHANGES_SCORES):
        return found, weights
    queries, keys, values, mask = args
    heads, groups, width = int(queries.shape[1]), int(keys.shape[1]), int(values.shape[3])
    if heads == groups or mask is None:
        return found, weights
    queries = queries.reshape(queries.shape[0], groups, -1, int(queries.shape[3]))
    scores = queries @ keys.transpose(2, 3) * kwargs["scaling"] + torch.cat([mask] * (heads // groups), dim=2)
    mixed = scores.softmax(-1) @ values
    return _if_same(mixed.reshape(mixed.shape[0], heads, -1, width).transpose(1, 2), found), weights


@contextmanager
def fusing_transformers(model: nn.Module) -> Iterator[None]:
    functions: dict[str, Part] = {"apply_rotary_pos_emb": partial(_rotation, {}), "eager_attention_forward": _attention}
    with ExitStack() as patches:
        for part in model.modules():
            epsilon, weight = getattr(part, "variance_epsilon", None), getattr(part, "weight", None)
            if isinstance(epsilon, float) and weight is not None and weight.ndim == 1:
                patches.enter_context(patch.object(part, "forward", partial(_norm, part.forward, weight, epsilon)))
        for source in {sys.modules[type(part).__module__] for part in model.modules()}:
            for name, ours in functions.items():
                if theirs := getattr(source, name, None):
                    patches.enter_context(patch.object(source, name, partial(ours, theirs)))
        yield

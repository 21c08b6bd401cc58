"""Exporting a layer as one fused operator. A step of a small model is bound by its count of nodes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from seqdeck.engine.models.layers.transformer import Norm, Rotate

_OPSET, _IR = 23, 11  # which have these operators; the exporter knows only older ones, so it is told that they are ours
_DOMAIN = "fused"


class _Fused(torch.autograd.Function):
    """Computes as the layer does, and is traced as a single node."""

    @staticmethod
    def forward(ctx: Any, compute: Callable[..., Any], emit: Callable[..., Any], *inputs: Tensor) -> Any:
        return compute(*inputs)

    @staticmethod
    def symbolic(graph: Any, compute: Callable[..., Any], emit: Callable[..., Any], *inputs: Any) -> Any:
        return emit(graph, *inputs)


def _node(graph: Any, name: str, x: Any, *inputs: Any, **attributes: Any) -> Any:
    """The output has the type and the rank of `x`, but not the sizes that it was traced at."""
    found, rank = graph.op(f"{_DOMAIN}::{name}", x, *inputs, **attributes), x.type().dim()
    return found if rank is None else found.setType(x.type().with_sizes([None] * rank))


def normalised(x: Tensor, weight: Tensor, epsilon: float) -> Tensor:
    def emit(graph: Any, x: Any, weight: Any) -> Any:
        return _node(graph, "RMSNormalization", x, weight, epsilon_f=epsilon)

    return _Fused.apply(lambda x, weight: functional.rms_norm(x, weight.shape, weight, epsilon), emit, x, weight)


def rotated(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """For (batch, heads, time, head width)."""

    def compute(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        turned = Rotate(heads := x.shape[1])(x.transpose(1, 2).flatten(2), cos, sin)
        return turned.unflatten(2, (heads, -1)).transpose(1, 2)

    return _Fused.apply(compute, lambda graph, *values: _node(graph, "RotaryEmbedding", *values), x, cos, sin)


def _norm(layer: Norm, x: Tensor) -> Tensor:
    return normalised(x, layer.weight, layer.epsilon)


def _rotate(layer: Rotate, *inputs: Tensor) -> Tensor:
    def emit(graph: Any, *values: Any) -> Any:
        return _node(graph, "RotaryEmbedding", *values, num_heads_i=layer.heads)

    return _Fused.apply(partial(Rotate.forward, layer), emit, *inputs)


_FUSED: dict[type, Callable[..., Any]] = {Norm: _norm, Rotate: _rotate}


@contextmanager
def fusing(network: nn.Module) -> Iterator[None]:
    layers = [layer for layer in network.modules() if type(layer) in _FUSED]
    for layer in layers:
        layer.forward = partial(_FUSED[type(layer)], layer)
    try:
        yield
    finally:
        for layer in layers:
            del layer.forward


def made_standard(model: onnx.ModelProto) -> onnx.ModelProto:
    if fused := [node for node in model.graph.node if node.domain == _DOMAIN]:
        for node in fused:
            node.domain = ""
        del model.opset_import[:]
        model.opset_import.add(domain="", version=_OPSET)
        model.ir_version = _IR
    return model

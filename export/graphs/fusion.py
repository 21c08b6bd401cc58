"""Exporting a layer as one fused operator. A step of a small model is bound by its count of nodes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from engine.models.layers import Mix, Norm, Rotate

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


def _node(graph: Any, name: str, *inputs: Any, like: list[Any], **attributes: Any) -> Any:
    """Each output has the type of an input in `like`, and its width, but not the sizes that it was traced at."""
    found = graph.op(f"{_DOMAIN}::{name}", *inputs, outputs=len(like), **attributes)
    for output, model in zip(found if len(like) > 1 else [found], like, strict=True):
        if (rank := model.type().dim()) is not None:
            output.setType(model.type().with_sizes([None] * rank))
    return found


def _norm(layer: Norm, x: Tensor) -> Tensor:
    def emit(graph: Any, x: Any, weight: Any) -> Any:
        return _node(graph, "RMSNormalization", x, weight, like=[x], epsilon_f=layer.epsilon)

    return _Fused.apply(lambda x, _: Norm.forward(layer, x), emit, x, layer.weight)


def _rotate(layer: Rotate, *inputs: Tensor) -> Tensor:
    def emit(graph: Any, *values: Any) -> Any:
        return _node(graph, "RotaryEmbedding", *values, like=[values[0]], num_heads_i=layer.heads)

    return _Fused.apply(partial(Rotate.forward, layer), emit, *inputs)


def _mix(layer: Mix, *inputs: Tensor) -> tuple[Tensor, ...]:
    def emit(graph: Any, queries: Any, keys: Any, values: Any, mask: Any, *past: Any) -> Any:
        heads = {"q_num_heads_i": layer.heads, "kv_num_heads_i": layer.heads}
        if mask is None:
            mask = graph.op("prim::Constant").setType(torch.OptionalType.ofTensor())
        return _node(graph, "Attention", queries, keys, values, mask, *past, like=[queries, *past], **heads)

    # Where the heads are apart already, plain products are quicker.
    if layer.seen is not None or inputs[0].ndim == 4:
        return Mix.forward(layer, *inputs)
    return _Fused.apply(partial(Mix.forward, layer), emit, *inputs)


_FUSED: dict[type, Callable[..., Any]] = {Norm: _norm, Rotate: _rotate, Mix: _mix}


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

"""Graphs for the CPU that multiply in int8, made from the standard ones.

Each product's input is quantized on a fixed scale, which is calibrated on real text. A scale taken from the batch at
hand would make an answer depend on its neighbours.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from seqdeck.engine.data.ragged import Encoded
from seqdeck.engine.models.backend import torch_backend
from seqdeck.engine.models.base import Network
from seqdeck.export.graphs.parity import rehearse
from seqdeck.export.graphs.smoothing import Smoothing
from seqdeck.export.graphs.trace import PREFIX
from seqdeck.export.graphs.weights import SCALE, SMOOTHING, rebuild

_DOMAIN = "com.microsoft"
_CALIBRATION_ROWS = 400
_ROW_CONSTANTS = {
    "rows.last": np.array([-1]),
    "rows.step": np.array(1 / 127, np.float32),
    "rows.zero": np.array(128, np.uint8),
}
Ranges = dict[str, tuple[float, float]]  # the least and the greatest that each matrix was multiplied with


class _Calibration(TorchFunctionMode):
    """Within it, the network's work extends `ranges`."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self._names = {weight: name for name, weight in network.named_parameters()}
        self.ranges: Ranges = {}

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if func is functional.linear:
            low, high = self.ranges.get(name := self._names[args[1]], (0.0, 1e-6))
            self.ranges[name] = min(low, args[0].min().item()), max(high, args[0].max().item())
        return func(*args, **kwargs or {})


def calibrate(network: Network, training: Encoded) -> Ranges:
    with _Calibration(network) as calibration:
        rehearse(torch_backend(network), training, _CALIBRATION_ROWS)
    return calibration.ranges


def quantize(standard: onnx.ModelProto, ranges: Ranges) -> onnx.ModelProto | None:
    """Of a graph that is linked to int8 weights. None if it has no product with them."""
    model = onnx.ModelProto()
    model.CopyFrom(standard)
    graph, nodes = model.graph, []
    stored = {PREFIX + one.name: one.name for one in graph.initializer if one.data_type == TensorProto.INT8}
    transposed = {
        node.output[0]: stored[node.input[0]]
        for node in graph.node
        if node.op_type == "Transpose" and stored.get(node.input[0]) in ranges
    }
    rectified = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "Relu"}
    for node in graph.node:
        if node.op_type == "MatMul" and (weight := transposed.get(node.input[1])):
            # What is never below zero is quantized to a range that starts there, which rectifies it for nothing.
            nodes += _product(graph, rectified.get(node.input[0], node.input[0]), weight, node.output[0], ranges)
        else:
            nodes.append(node)
    return _rewritten(model, nodes)


def quantize_by_rows(standard: onnx.ModelProto, smoothing: Smoothing) -> onnx.ModelProto | None:
    """For a pretrained model, whose activations have outliers that no fixed scale suits.

    Each row is scaled by itself as it comes, so an answer still does not depend on its neighbours.
    """
    model = onnx.ModelProto()
    model.CopyFrom(standard)
    graph, nodes = model.graph, []
    quantized: dict[tuple[str, bytes], str] = {}  # products that read one input, and smooth it alike, share the work
    stored = {PREFIX + one.name: one.name for one in graph.initializer if one.data_type == TensorProto.INT8}
    transposed = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "Transpose"}
    graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in _ROW_CONSTANTS.items())
    for node in graph.node:
        factor = node.input[1] if node.op_type in ("MatMul", "Gemm") else ""
        if (weight := stored.get(transposed.get(factor, factor), "")) not in smoothing:
            nodes.append(node)
            continue
        if (key := (node.input[0], smoothing[weight].numpy().tobytes())) not in quantized:
            quantized[key] = f"{node.output[0]}.x"
            nodes += _quantized_rows(node.input[0], weight, quantized[key])
        by_rows = factor in transposed or any(one.name == "transB" and one.i for one in node.attribute)
        nodes += _rows_product(node, quantized[key], weight, by_rows=by_rows)
    return _rewritten(model, nodes)


def _rewritten(model: onnx.ModelProto, nodes: list[onnx.NodeProto]) -> onnx.ModelProto | None:
    """The model with these nodes, or None if none of them is an integer product."""
    if not any(node.domain == _DOMAIN for node in nodes):
        return None
    rebuild(model.graph, nodes, model.graph.initializer)
    model.opset_import.add(domain=_DOMAIN, version=1)
    return model


def _quantized_rows(given: str, weight: str, x: str) -> list[onnx.NodeProto]:
    """A row of zeros becomes any bytes, and its products are then multiplied by its largest value, 0."""
    return [
        helper.make_node("Reshape", [weight + SMOOTHING, "rows.last"], [f"{x}.smoothing"]),
        helper.make_node("Mul", [given, f"{x}.smoothing"], [x]),
        helper.make_node("Abs", [x], [f"{x}.sizes"]),
        helper.make_node("ReduceMax", [f"{x}.sizes", "rows.last"], [f"{x}.largest"]),
        helper.make_node("Div", [x, f"{x}.largest"], [f"{x}.unit"]),
        helper.make_node("QuantizeLinear", [f"{x}.unit", "rows.step", "rows.zero"], [f"{x}.bytes"]),
    ]


def _rows_product(node: onnx.NodeProto, x: str, weight: str, *, by_rows: bool) -> list[onnx.NodeProto]:
    out, bias = node.output[0], node.input[2:]
    product = f"{out}.product" if bias else out
    factors = [f"{x}.bytes", f"{out}.w", f"{x}.largest", f"{out}.scales", "rows.zero"]
    nodes = [
        helper.make_node("Transpose" if by_rows else "Identity", [weight], [f"{out}.w"]),
        helper.make_node("Reshape", [weight + SCALE, "rows.last"], [f"{out}.flat"]),
        helper.make_node("Mul", [f"{out}.flat", "rows.step"], [f"{out}.scales"]),
        helper.make_node("MatMulIntegerToFloat", factors, [product], domain=_DOMAIN),
    ]
    return [*nodes, helper.make_node("Add", [product, *bias], [out])] if bias else nodes


def _product(graph: onnx.GraphProto, x: str, weight: str, out: str, ranges: Ranges) -> list[onnx.NodeProto]:
    low, high = ranges[weight]
    step = (high - low) / 255
    constants = {"step": np.float32(step), "zero": np.uint8(round(-low / step)), "flat": np.array([-1])}
    graph.initializer.extend(numpy_helper.from_array(np.asarray(v), f"{out}.{key}") for key, v in constants.items())
    step_name, zero, flat, quantized, columns, scales = (f"{out}.{key}" for key in (*constants, "x", "w", "scales"))
    return [
        helper.make_node("Transpose", [weight], [columns]),
        helper.make_node("Reshape", [weight + SCALE, flat], [scales]),
        helper.make_node("QuantizeLinear", [x, step_name, zero], [quantized]),
        helper.make_node("MatMulIntegerToFloat", [quantized, columns, step_name, scales, zero], [out], domain=_DOMAIN),
    ]

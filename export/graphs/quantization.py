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
from seqdeck.export.graphs.trace import PREFIX
from seqdeck.export.graphs.weights import SCALE, rebuild

_DOMAIN = "com.microsoft"
_CALIBRATION_ROWS = 400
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
    if not any(node.domain == _DOMAIN for node in nodes):
        return None
    rebuild(graph, nodes, graph.initializer)
    model.opset_import.add(domain=_DOMAIN, version=1)
    return model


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

"""A bundle's one copy of its weights.

They are in a safetensors file, which PyTorch reads by name and the graphs read by offset, as ONNX external data. A
graph widens fp16 or int8 to fp32 in nodes that ONNX Runtime folds away at load, so either provider can run it.
"""

import json
from pathlib import Path

import onnx
import torch
from onnx import TensorProto, helper
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from engine import models
from engine.data.tokenizers import Tokenizer
from engine.errors import damaged
from engine.models.base import Network
from engine.settings import Settings
from export.bundle import WEIGHTS
from export.graphs.trace import PREFIX

_SCALE = ".scale"
_TYPES = {"F32": TensorProto.FLOAT, "F16": TensorProto.FLOAT16, "I8": TensorProto.INT8, "I64": TensorProto.INT64}


def store(network: Network, folder: Path, precision: str) -> None:
    """Matrices take the precision, int8 with a scale for each row. Vectors are small, and stay as they are."""
    stored: dict[str, Tensor] = {}
    for name, weight in network.state_dict().items():
        if precision == "fp32" or weight.ndim < 2 or not weight.is_floating_point():
            stored[name] = weight
        elif precision == "fp16":
            stored[name] = weight.half()
        else:
            scale = weight.abs().amax(tuple(range(1, weight.ndim)), keepdim=True).clamp(min=1e-12) / 127
            stored[name], stored[name + _SCALE] = (weight / scale).round().to(torch.int8), scale
    (folder / WEIGHTS).write_bytes(save(stored))


def restore(folder: Path, settings: Settings, tokenizer: Tokenizer) -> Network:
    """The PyTorch network with the very weights that the graphs compute with."""
    network = models.build(settings, tokenizer)
    try:
        stored = load_file(folder / WEIGHTS)
        scales = {name.removesuffix(_SCALE): stored.pop(name) for name in list(stored) if name.endswith(_SCALE)}
        network.load_state_dict(stored | {name: stored[name] * scale for name, scale in scales.items()})
    except (OSError, SafetensorError, RuntimeError, KeyError) as error:
        raise damaged(folder / WEIGHTS, error) from error
    return network.eval()


def link(model: onnx.ModelProto, folder: Path) -> None:
    """Replace the weights inside a traced graph by references to the stored ones."""
    with (folder / WEIGHTS).open("rb") as file:
        header_size = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(header_size))

    def reference(name: str, alias: str) -> TensorProto:
        first, last = header[name]["data_offsets"]
        tensor = TensorProto(name=alias, data_type=_TYPES[header[name]["dtype"]], dims=header[name]["shape"])
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in (("location", WEIGHTS), ("offset", 8 + header_size + first), ("length", last - first)):
            tensor.external_data.add(key=key, value=str(value))
        return tensor

    graph, initializers, widening = model.graph, [], []
    for traced in graph.initializer:
        name = traced.name.removeprefix(PREFIX)
        if name not in header:
            initializers.append(traced)
        elif _TYPES[header[name]["dtype"]] == traced.data_type:
            initializers.append(reference(name, traced.name))
        else:
            initializers.append(reference(name, name))
            wide = f"{name}.unscaled" if name + _SCALE in header else traced.name
            widening.append(helper.make_node("Cast", [name], [wide], to=TensorProto.FLOAT))
            if name + _SCALE in header:
                initializers.append(reference(name + _SCALE, name + _SCALE))
                widening.append(helper.make_node("Mul", [wide, name + _SCALE], [traced.name]))
    nodes = [*widening, *graph.node]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, initializers))

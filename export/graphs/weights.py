"""A bundle's one copy of its weights.

They are in a safetensors file, which PyTorch reads by name and the graphs read by offset, as ONNX external data. A
graph dequantizes fp16 or int8 to fp32 in nodes that ONNX Runtime folds away at load, so either provider can run it.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import onnx
import torch
from onnx import TensorProto, helper
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from seqdeck.engine import models
from seqdeck.engine.config.settings import Settings
from seqdeck.engine.errors import SeqdeckError, damaged
from seqdeck.engine.models.base import Network
from seqdeck.engine.tokenizers import Tokenizer
from seqdeck.export.bundle.bundle import WEIGHTS
from seqdeck.export.graphs.smoothing import Smoothing, is_transposed
from seqdeck.export.graphs.trace import PREFIX

SCALE, SMOOTHING = ".scale", ".smoothing"  # what int8 is multiplied by: a number for each output, and for each input
_LARGEST = 64  # an x86 chip without VNNI adds two products with bytes in 16 bits, which more would overflow
_TYPES = {"F32": TensorProto.FLOAT, "F16": TensorProto.FLOAT16, "I8": TensorProto.INT8, "I64": TensorProto.INT64}
_TYPES |= {"BOOL": TensorProto.BOOL}


def store(network: Network, folder: Path, precision: str, smoothing: Smoothing | None = None) -> None:
    """Matrices take the precision, int8 with a scale for each row. Vectors are small, and stay as they are."""
    stored: dict[str, Tensor] = {}
    is_pretrained = network.pretrained  # then int8 has its full range, and is multiplied more slowly on such a chip
    by_columns = {f"{name}.weight" for name, part in network.named_modules() if is_transposed(part)}
    places = Counter(weight.data_ptr() for weight in network.state_dict().values())  # tied weights share one
    for name, weight in network.state_dict().items():
        if (
            precision == "fp32"
            or weight.ndim < 2
            or not weight.is_floating_point()
            or (is_pretrained and len(weight) == 1)
        ):
            stored[name] = (weight.clone() if places[weight.data_ptr()] > 1 else weight).contiguous()
        elif precision == "fp16":
            stored[name] = weight.half()
        else:
            axes = 0 if name in by_columns else tuple(range(1, weight.ndim))
            if smoothing and name in smoothing:
                stored[name + SMOOTHING] = smoothing[name].unsqueeze(1 if name in by_columns else 0)
                weight = weight / stored[name + SMOOTHING]
            scale = weight.abs().amax(axes, keepdim=True).clamp(min=1e-12) / (127 if is_pretrained else _LARGEST)
            stored[name], stored[name + SCALE] = (weight / scale).round().to(torch.int8), scale
    (folder / WEIGHTS).touch()
    mode = (folder / WEIGHTS).stat().st_mode  # the umask's, where safetensors makes a file private
    try:
        save_file(stored, folder / WEIGHTS)
    except SafetensorError as error:
        raise SeqdeckError(f"Cannot write the weights: {error}") from error
    (folder / WEIGHTS).chmod(mode)


def restore(folder: Path, settings: Settings, tokenizer: Tokenizer) -> Network:
    """The PyTorch network with the very weights that the graphs compute with."""
    network = models.build(settings, tokenizer)
    load(network, folder)
    return network.eval()


def load(network: Network, folder: Path) -> None:
    """A weight at a time, so that there is never a second copy of them all."""
    try:
        for name, weight in network.state_dict().items():
            with safe_open(folder / WEIGHTS, "pt") as file:
                weight.copy_(file.get_tensor(name))
                for factor in _factors(name, file.keys()):
                    weight.mul_(file.get_tensor(factor))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise damaged(folder / WEIGHTS, error) from error


def _factors(name: str, stored: Collection[str]) -> list[str]:
    return [name + suffix for suffix in (SCALE, SMOOTHING) if name + suffix in stored]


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

    graph, initializers, dequantizing = model.graph, [], []
    for traced in graph.initializer:
        name = traced.name.removeprefix(PREFIX)
        if name not in header:
            initializers.append(traced)
        elif _TYPES[header[name]["dtype"]] == traced.data_type:
            initializers.append(reference(name, traced.name))
        else:
            parts = [name, *_factors(name, header)]
            initializers += [reference(part, part) for part in parts]
            dequantizing += _dequantized(parts, traced.name)
    tables = {PREFIX + name: [name, *_factors(name, header)] for name in header if name + SCALE in header}
    nodes = [*dequantizing]
    for node in graph.node:
        if node.op_type == "Gather" and node.input[0] in tables:  # only the rows that are looked up are dequantized
            values, scales, *smoothing = tables[node.input[0]]
            rows = [f"{node.output[0]}.{part}" for part in (values, scales)]
            for table, found in zip((values, scales), rows, strict=True):
                nodes.append(helper.make_node("Gather", [table, node.input[1]], [found]))
            nodes += _dequantized([*rows, *smoothing], node.output[0])
        else:
            nodes.append(node)
    rebuild(graph, nodes, initializers)


def _dequantized(parts: list[str], out: str) -> list[onnx.NodeProto]:
    """From the values, and their factors if they have any."""
    steps = [*(f"{out}.unscaled{number}" for number in range(len(parts) - 1)), out]
    products = zip(steps[:-1], parts[1:], steps[1:], strict=True)
    cast = helper.make_node("Cast", parts[:1], steps[:1], to=TensorProto.FLOAT)
    return [cast, *(helper.make_node("Mul", [x, factor], [product]) for x, factor, product in products)]


def rebuild(graph: onnx.GraphProto, nodes: Sequence[onnx.NodeProto], initializers: Iterable[TensorProto]) -> None:
    """From those of them that an output depends on. ONNX Runtime would compute the others at load all the same."""
    needed, kept = {output.name for output in graph.output}, []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    used = [one for one in initializers if one.name in needed]
    graph.CopyFrom(helper.make_graph(kept[::-1], graph.name, graph.input, graph.output, used))

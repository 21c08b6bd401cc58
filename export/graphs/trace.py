"""ONNX graphs, traced from a network's own methods.

This uses PyTorch's TorchScript exporter: it takes a tenth of a second where the dynamo one takes many, which is what
lets a run be exported while it trains, and it alone handles recurrent layers at any length.
"""

import io
import warnings
from collections.abc import Callable, Sequence

import onnx
import torch
from onnx import TensorProto, helper
from torch import Tensor, nn

from seqdeck.engine.models.base import Generator, Network, State, Tagger, of_source
from seqdeck.export.graphs.fusion import fusing, made_standard

OPSET = 18
PREFIX = "network."  # of the weights' names in a graph
_AFTER_PROJECTING = ("LogSoftmax", "Cast", "Add", "Mul", "Div", "Tanh")  # a bias, a scale or a cap
Method = Callable[[State], State]


class _Method(nn.Module):
    def __init__(self, network: Network | None, method: Method, names: Sequence[str]) -> None:
        super().__init__()
        self.network, self.method, self.names = network, method, names

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.method(dict(zip(self.names, tensors, strict=False))).values())


def _graph(network: Network, method: Method, inputs: State, others: State) -> onnx.ModelProto:
    """Trace with `inputs`. An axis is dynamic if its size is another when the method is given `others`."""
    # A pretrained model's weights go in as inputs, or the exporter would copy them all, and fail above 2 GB.
    weights = network.state_dict(prefix=PREFIX, keep_vars=True) if network.pretrained else {}
    outputs = method(inputs)
    one, two = inputs | outputs, others | method(others)
    axes = {
        name: {axis: f"{name}_{axis}" for axis, size in enumerate(tensor.shape) if size != two[name].shape[axis]}
        for name, tensor in one.items()
    }
    file = io.BytesIO()
    with warnings.catch_warnings(), fusing(network):
        warnings.simplefilter("ignore")  # about tracing in general; the parity check tells whether this trace is right
        torch.onnx.export(
            _Method(None if weights else network, method, list(inputs)).eval(),
            (*inputs.values(), *weights.values()),
            file,  # type: ignore[arg-type]
            input_names=[*inputs, *weights],
            output_names=list(outputs),
            dynamic_axes=axes,
            opset_version=OPSET,
            do_constant_folding=False,  # so the weights stay as they are named, and every graph can share one copy
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    for given in [given for given in model.graph.input if given.name in weights]:
        model.graph.initializer.add(name=given.name, data_type=given.type.tensor_type.elem_type)  # for `weights.link`
        model.graph.input.remove(given)
    return made_standard(model)


def _next(state: State) -> State:
    return {f"next_{name}": tensor for name, tensor in state.items()}


def _read_graphs(network: Generator, inputs: State, others: State) -> dict[str, onnx.ModelProto]:
    """For a deep network, whose trace takes seconds: one trace, cut down to the outputs of each graph."""
    [capture] = network.attention_captures()

    def read(given: State) -> State:
        seen: list[Tensor] = []
        capture.seen = seen
        try:
            log_probs, changed = network.step(given["tokens"], given)
        finally:
            capture.seen = None
        return {"log_probs": log_probs} | _next(changed) | ({"attention": torch.stack(seen, dim=1)} if seen else {})

    whole, graphs = _graph(network, read, inputs, others), {}
    for name in ("read", "attention"):
        if outputs := [one for one in whole.graph.output if (one.name == "attention") == (name == "attention")]:
            graphs[name] = onnx.ModelProto()
            graphs[name].CopyFrom(whole)
            del graphs[name].graph.output[:]
            graphs[name].graph.output.extend(outputs)
    return graphs


def score_from_a_position(model: onnx.ModelProto) -> None:
    """Add the optional input `first_scored`, before which no position is projected onto the vocabulary."""
    graph = model.graph
    makers = {name: position for position, node in enumerate(graph.node) for name in node.output}
    position = makers["log_probs"]
    while graph.node[position].op_type in _AFTER_PROJECTING and graph.node[position].input[0] in makers:
        position = makers[graph.node[position].input[0]]
    if (projecting := graph.node[position]).op_type != "MatMul":
        return
    constants = {"first_scored": 0, "scored.end": 1 << 62, "scored.axis": 1}
    graph.initializer.extend(helper.make_tensor(name, TensorProto.INT64, [1], [one]) for name, one in constants.items())
    graph.input.append(helper.make_tensor_value_info("first_scored", TensorProto.INT64, [1]))
    features, projecting.input[0] = projecting.input[0], "scored"
    graph.node.insert(position, helper.make_node("Slice", [features, *constants], ["scored"]))


@torch.no_grad()
def trace(network: Network, features: tuple[int, ...]) -> dict[str, onnx.ModelProto]:
    """The graphs by name. `features` is the shape of one source token: nothing, or a word's features."""
    sources = [{"source": torch.ones(rows, length, *features, dtype=torch.long)} for rows, length in ((2, 3), (3, 4))]
    if isinstance(network, Tagger):
        return {"label": _graph(network, lambda given: {"log_probs": network.label(given["source"])}, *sources)}
    assert isinstance(network, Generator)

    def start(given: State) -> State:
        return network.start(given["source"])

    def step(given: State) -> State:
        log_probs, changed = network.step(given["tokens"], given)
        return {"log_probs": log_probs} | _next(changed)

    def select(given: State) -> State:
        return _next(network.select({name: given[name] for name in given if name != "rows"}, given["rows"]))

    def select_graph(wanted: bool) -> onnx.ModelProto:
        parts = [{name: state[name] for name in state if of_source(name) == wanted} for state in states]
        return _graph(network, select, *({"rows": fed(1, part)["tokens"][:, 0]} | part for part in parts))

    def fed(length: int, state: State) -> State:
        return {"tokens": torch.arange(length).repeat(len(next(iter(state.values()))), 1) + 1} | state

    def after(length: int, state: State) -> State:
        return state | network.step(fed(length, state)["tokens"], state)[1]

    states = [after(length, start(source)) for length, source in enumerate(sources, 1)]
    if network.pretrained:
        read = _read_graphs(network, *(fed(length, state) for length, state in enumerate(states, 2)))
        score_from_a_position(read["read"])
        return {"start": _graph(network, start, *sources), "select": select_graph(False), **read}
    singly = [fed(1, state) for state in states]
    at_once = singly if network.stepwise else [fed(length, state) for length, state in enumerate(states, 2)]
    graphs = {"start": _graph(network, start, *sources), "step": _graph(network, step, *singly)}
    graphs["select"] = select_graph(False)
    if any(map(of_source, states[0])):
        graphs["select_sources"] = select_graph(True)
    if not network.stepwise:
        graphs["read"] = _graph(network, step, *at_once)
        score_from_a_position(graphs["read"])
    if network.attention_captures():
        graphs["attention"] = _graph(
            network, lambda given: {"attention": network.attention(given["tokens"], given)}, *at_once
        )
    if spell := getattr(network, "spell", None):
        graphs["spell"] = _graph(network, lambda given: {"characters": spell(given)}, *states)
    return graphs

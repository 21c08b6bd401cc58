"""Changes to a graph as it is opened on a GPU. They are made here, and not at export, so that every bundle has them."""

from pathlib import Path

import onnx
from onnx import TensorProto, helper

_PRODUCTS = ("MatMul", "Gemm")


def read(path: Path) -> onnx.ModelProto:
    """Without its weights, which ONNX Runtime reads."""
    return onnx.load(path, load_external_data=False)


def add_likeliest(model: onnx.ModelProto) -> None:
    """Add an input `count`, and an output `likeliest` (rows, 2 * count) for each row's last position: the greatest
    log-probabilities, and then their tokens. As one tensor they reach the host in one copy."""
    graph = model.graph
    graph.input.append(helper.make_tensor_value_info("count", TensorProto.INT64, [1]))
    graph.initializer.append(helper.make_tensor("likeliest/last", TensorProto.INT64, [], [-1]))
    graph.node.extend(
        [
            helper.make_node("Gather", ["log_probs", "likeliest/last"], ["likeliest/row"], axis=1),
            helper.make_node("TopK", ["likeliest/row", "count"], ["likeliest/values", "likeliest/ids"]),
            helper.make_node("Cast", ["likeliest/ids"], ["likeliest/tokens"], to=TensorProto.FLOAT),  # exact to 2^24
            helper.make_node("Concat", ["likeliest/values", "likeliest/tokens"], ["likeliest"], axis=1),
        ]
    )
    graph.output.append(helper.make_tensor_value_info("likeliest", TensorProto.FLOAT, [None, None]))


def to_fp16(model: onnx.ModelProto) -> None:
    """Multiply by the weights in fp16, as autocast does. Norms, attention and the state stay in fp32.

    An overflow makes a row's every log-probability NaN, which shows in the added output `overflow`.
    """
    graph, nodes = model.graph, []
    constants, halves = {tensor.name for tensor in graph.initializer}, set()
    # ONNX Runtime fuses a transpose, a cast and a product into nodes that it then cannot run.
    transposed = {node.output[0] for node in graph.node if node.op_type == "Transpose"}
    for node in graph.node:
        if node.op_type in _PRODUCTS and node.input[1] in constants and node.input[0] not in transposed:
            for name in (name for name in node.input if name not in halves):
                halves.add(name)
                nodes.append(helper.make_node("Cast", [name], [f"{name}/fp16"], to=TensorProto.FLOAT16))
            product = node.output[0]
            node.input[:], node.output[:] = [f"{name}/fp16" for name in node.input], [f"{product}/product"]
            nodes += [node, helper.make_node("Cast", node.output, [product], to=TensorProto.FLOAT)]
            continue
        if constants.issuperset(node.input):  # ONNX Runtime computes these at load, and the casts of the weights too
            constants.update(node.output)
        nodes.append(node)
    graph.initializer.append(helper.make_tensor("overflow/first", TensorProto.INT64, [], [0]))
    nodes.append(helper.make_node("Gather", ["log_probs", "overflow/first"], ["overflow"], axis=2))
    outputs = [*graph.output, helper.make_tensor_value_info("overflow", TensorProto.FLOAT, [None, None])]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, outputs, graph.initializer))

"""The graphs of a transformers model, and their check against that model's own uncached, unpadded answers."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from seqdeck.engine.data.ragged import Encoded, Floats, Ragged
from seqdeck.engine.decoding.interface import Labeller, Stepper
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.models.adapter import Adapter, GeneratorAdapter
from seqdeck.engine.models.base import Network
from seqdeck.engine.tokenizers import Tokenizer
from seqdeck.engine.tokenizers.pretrained import PretrainedText
from seqdeck.engine.tokenizers.pretrained_words import PretrainedWords
from seqdeck.export.graphs import parity, weights
from seqdeck.export.graphs.quantization import quantize_by_rows
from seqdeck.export.graphs.smoothing import smoothing_for
from seqdeck.export.graphs.trace import trace
from seqdeck.export.graphs.transformers_fusion import fusing_transformers
from seqdeck.export.runtime.backend import open_backend
from seqdeck.export.runtime.graph import Device

SAMPLES = (
    "The potato comes from the Andes, where Maria Quispe's family has grown it since 1921.",
    "Zwei Kinder spielen im Park , aber es regnet.",
    "def add(a, b):\n    return a + b  # naïve 東京 🙂",
)
LONGEST_CHECKED = 1025  # tokens; a sliding window that is shorter is checked past its end
_LONG = 140  # tokens, which is past the last bucket of T5's relative positions
_CHECKED = 20  # positions at the end of a row
_STEPS = 3
_READ = 64  # tokens at once
_ROUNDING_TOLERANCE = 0.25  # nats a prediction; the user chose the precision, so only ruin is refused


class Rows(NamedTuple):
    """The first is long, and is read alone. The others share a batch. A tagger has no targets."""

    sources: list[list[int]]
    targets: list[list[int]]
    pad: int


def sample_rows(network: Adapter, tokenizer: Tokenizer) -> Rows:
    window = getattr(network.model.config.get_text_config(decoder=True), "sliding_window", None) or 0
    context, special = tokenizer.context or _LONG, tokenizer.special
    long = min(context, max(_LONG, window + _CHECKED if window < LONGEST_CHECKED else 0))
    texts = [" ".join(SAMPLES * (long // 30 + 1)), *SAMPLES]
    if isinstance(tokenizer, PretrainedWords):
        ragged = tokenizer.encode([text.split() for text in texts])
        found = [row[:length] for row, length in zip(ragged.padded().tolist(), ragged.lengths, strict=True)]
        return Rows([found[0], *found[-3:]], [], special.pad)
    assert isinstance(tokenizer, PretrainedText)
    targets = [[*special.start, *ids][:long] for ids in tokenizer.encode(texts)]
    if not network.model.config.is_encoder_decoder:
        return Rows([[]] * len(texts), targets, special.pad)
    return Rows([tokenizer.ended(ids)[-long:] for ids in tokenizer.encode_source(texts)], targets, special.pad)


@torch.no_grad()
def predictions(network: Adapter, rows: Rows) -> Floats:
    """Log-probabilities (predictions, choices) at the end of each row."""
    found = []
    for number, source in enumerate(map(_batch_of_one, rows.sources)):
        if isinstance(network, GeneratorAdapter):
            logits = network.logits(source, _batch_of_one(rows.targets[number]))
        else:
            logits = network.model(input_ids=source).logits
        found.append(logits[0, -_CHECKED:].log_softmax(-1).numpy())
    return np.concatenate(found)


def _batch_of_one(ids: Sequence[int]) -> torch.Tensor:
    return torch.tensor([ids], dtype=torch.long)


def write_graphs(
    network: Adapter, rows: Rows, expected: Floats, folder: Path, precision: str
) -> Callable[[], dict[str, Any]]:
    """Write the weights and the graphs. Returns the parity check, to be run once the network's memory is free.

    Below fp32 the network is left with the rounded weights.
    """
    smoothing = smoothing_for(network, partial(predictions, network, rows)) if precision == "int8" else {}
    weights.store(network, folder, precision, smoothing)
    on_stored = expected
    if precision != "fp32":
        weights.load(network, folder)
        on_stored = predictions(network, rows)
    try:
        with fusing_transformers(network.model):
            graphs = trace(network, ())
    except Exception as error:  # whatever the architecture's code or the exporter raises
        raise SeqdeckError(f"PyTorch cannot trace its architecture: {' '.join(str(error).split())[:300]}") from error
    for name, graph in graphs.items():
        weights.link(graph, folder)
        (folder / f"{name}.onnx").write_bytes(graph.SerializeToString())
        if name != "attention" and (quantized := quantize_by_rows(graph, smoothing)):
            (folder / f"{name}.int8.onnx").write_bytes(quantized.SerializeToString())
    return partial(_check, folder, rows, expected, on_stored, precision)


def write_and_check(network: Network, tokenizer: Tokenizer, folder: Path, precision: str) -> dict[str, Any]:
    assert isinstance(network, Adapter)
    rows = sample_rows(network, tokenizer)
    return write_graphs(network, rows, predictions(network, rows), folder, precision)()


def _check(folder: Path, rows: Rows, expected: Floats, on_stored: Floats, precision: str) -> dict[str, Any]:
    try:
        frugal = Device(exact=True, large=True, folds=False, packs=False)
        exported = _exported(open_backend(folder, frugal), rows)
        quick = Device(large=True, full_range=True)
        on_cpu = _exported(open_backend(folder, quick), rows) if precision == "int8" else exported
    except Exception as error:  # ONNX Runtime's errors have no common base
        raise SeqdeckError(f"The export failed: ONNX Runtime cannot run the graphs: {error}") from error
    return parity.compare(
        onnx=exported,
        torch=on_stored,
        quantized=on_cpu,
        unquantized=expected,
        precision=precision,
        rounding_tolerance=_ROUNDING_TOLERANCE,
    )


def _exported(backend: Stepper | Labeller, rows: Rows) -> Floats:
    found = []
    for part in (slice(0, 1), slice(1, None)):
        source = Ragged.of(rows.sources[part], rows.pad)
        if isinstance(backend, Labeller):
            labelled = zip(backend.label(source.padded()), source.lengths, strict=True)
            found += [row[:length][-_CHECKED:] for row, length in labelled]
        else:
            found += _stepped(backend, Encoded(source, Ragged.of(rows.targets[part], rows.pad)))
    return np.concatenate(found)


def _stepped(backend: Stepper, data: Encoded) -> list[Floats]:
    """In pieces, the last of them single tokens, and with the rows in another order for each."""
    target, lengths = data.target.padded(), data.target.lengths
    singly = max(0, target.shape[1] - _STEPS)
    cuts = [*range(0, singly, _READ), *range(singly, target.shape[1] + 1)]
    state, order = backend.start(data.source.padded()), np.arange(len(target))
    found: list[list[Floats]] = [[] for _ in order]
    for start, end in zip(cuts, cuts[1:], strict=False):  # noqa: RUF007
        turned = np.roll(np.arange(len(order)), 1)
        state, order = backend.select(state, turned, turned), order[turned]
        log_probs, state = backend.step(target[order, start:end], state)
        for row, own in zip(order, log_probs, strict=True):
            found[row].append(own[max(0, lengths[row] - _CHECKED - start) : max(0, lengths[row] - start)].copy())
    return list(map(np.concatenate, found))

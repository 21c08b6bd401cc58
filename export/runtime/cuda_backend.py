"""A bundle's graphs on a GPU, where what counts is launches and copies to the host."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np

from seqdeck.engine.data.ragged import Floats, Ids
from seqdeck.engine.decoding.interface import feed
from seqdeck.engine.tokenizers.special import SpecialIds
from seqdeck.export.runtime import rewriting
from seqdeck.export.runtime.backend import Graphs, OnnxLabeller, OnnxStepper, State
from seqdeck.export.runtime.fp16 import InFp16
from seqdeck.export.runtime.graph import Device, Graph
from seqdeck.export.runtime.replay import Replayed

Scorer = Callable[[Mapping[str, Any], Collection[str]], dict[str, Any]]
_ONE = np.ones(1, np.int64)


class _CudaGraphs(Graphs):
    """Those that give log-probabilities are rewritten, and have a fast path: fp16 if the model is large, where its
    weights take the time, and CUDA graphs if it is small, where launches do."""

    def __init__(self, folder: Path, device: Device, *, large: bool) -> None:
        super().__init__(folder, device)
        self._large = large
        self._scorers: dict[str, Scorer] = {}
        self.fast_paths: list[InFp16 | Replayed] = []

    def open(self, path: Path, *, fp16: bool = False, captures: bool = False) -> Graph:
        if path.stem not in ("step", "read") and not fp16:
            return Graph(path, self._device)
        model = rewriting.read(path)
        if fp16:
            rewriting.to_fp16(model)
        if path.stem != "label":
            rewriting.add_likeliest(model)
        return Graph(path, self._device, model.SerializeToString(), captures=captures)

    def scorer(self, name: str) -> Scorer:
        if name not in self._scorers:
            fast = None if self._device.exact else self._fast_path(name)
            self.fast_paths += [fast] if fast else []
            self._scorers[name] = fast or self[name]
        return self._scorers[name]

    def _fast_path(self, name: str) -> InFp16 | Replayed | None:
        path = self._folder / f"{name}.onnx"
        if self._large:
            return InFp16(lambda: self.open(path), lambda: self.open(path, fp16=True))
        return Replayed(self[name], lambda: self.open(path, captures=True)) if name == "step" else None

    @property
    def failures(self) -> list[str]:
        failed = {fast.name: fast.failure for fast in self.fast_paths if fast.failure}
        return [f"Answers do without {name}: {failure}." for name, failure in failed.items()]


class CudaStepper(OnnxStepper):
    graphs: _CudaGraphs

    def __init__(self, graphs: _CudaGraphs, *, large: bool, vocabulary: int) -> None:
        self.graphs, self.workers, self._vocabulary = graphs, 1, vocabulary
        # A large model's rows have long caches, and any model's have a score for each token.
        self.batch_rows = min(256 if large else 2048, max(16, (1 << 24) // vocabulary))
        self.batch_tokens = min(8192 if large else 32768, max(2048, (1 << 28) // vocabulary))

    def step(self, tokens: Ids, state: State) -> tuple[Floats, State]:
        return self._score(tokens, state, _ONE, "log_probs")

    def likeliest(self, tokens: Ids, state: State, count: int) -> tuple[Floats, Ids, State]:
        found, state = self._score(tokens, state, np.array([min(count, self._vocabulary)], np.int64), "likeliest")
        log_probs, ids = np.hsplit(found, 2)
        return np.ascontiguousarray(log_probs), ids.astype(np.int64), state

    def _score(self, tokens: Ids, state: State, count: Ids, wanted: str) -> tuple[Floats, State]:
        scorer = self.graphs.scorer(self.graphs.reading(tokens))
        changed = scorer({**state, "tokens": tokens, "count": count}, [wanted])
        scores = {name: changed.pop(name) for name in ("log_probs", "likeliest")}
        return scores[wanted], state | changed

    def try_out(self, special: SpecialIds, prefix: int) -> Floats:
        """It leaves out the graphs that only choose rows, which one greedy answer does not need."""
        tokens = np.full((2, 1), special.start[0])
        _, state = feed(self, tokens.repeat(prefix, axis=1), self.start(self._any_source("start", special)))
        return self.step(tokens, state)[0]


class CudaLabeller(OnnxLabeller):
    graphs: _CudaGraphs

    def __init__(self, graphs: _CudaGraphs, *, large: bool, features: list[int | str]) -> None:
        self.graphs, self.workers, self._features = graphs, 1, features
        self.batch_tokens = 8192 if large else 32768

    def label(self, source: Ids) -> Floats:
        return cast(Floats, self.graphs.scorer("label")({"source": source}, ["log_probs"])["log_probs"])

    def _token_shape(self, graph: str) -> list[int | str]:
        return self._features


def open_on_cuda(folder: Path, device: Device, *, large: bool, vocabulary: int) -> CudaStepper | CudaLabeller:
    graphs = _CudaGraphs(folder, device, large=large)
    if "label" not in graphs.names:
        return CudaStepper(graphs, large=large, vocabulary=vocabulary)
    [source] = rewriting.read(folder / "label.onnx").graph.input
    return CudaLabeller(graphs, large=large, features=[one.dim_value for one in source.type.tensor_type.shape.dim[2:]])

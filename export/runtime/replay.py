"""A small model's step as a CUDA graph: one launch in place of fifty or a hundred.

A CUDA graph is for fixed shapes at fixed addresses, and a transformer's cache grows with each token. So there is one
for each shape that keeps coming back, as they do in a chat or a loop of calls, and the state is copied to its buffers.
"""

import copy
import math
import threading
import weakref
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any

import numpy as np
import onnxruntime as ort

from seqdeck.export.runtime.graph import GPU_LOCK, Graph

Values = Mapping[str, Any]

EAGER_RUNS = 8  # of a shape before it is captured: capturing and trying it costs about as many steps
_TRIALS = 2  # for each capture, so that one has other inputs than it was captured with
_FIRST_CAPTURES = 8  # each of which has all the earlier ones tried again
_MOST_TOKENS = 16  # fed at once; a larger batch gains little, and its shapes seldom come back
_MOST_CAPTURES, _MOST_BYTES = 1024, 256 << 20
_TOLERANCE = 1e-4


class _Buffer:
    """Device memory that stays at its address."""

    def __init__(self, like: Any, location: tuple[str, int]) -> None:
        kind = like.dtype if isinstance(like, np.ndarray) else like.element_type()
        self.value = ort.OrtValue.ortvalue_from_shape_and_type(list(_shape(like)), kind, *location)
        self._is_empty = not math.prod(_shape(like))
        self._holder: Callable[[], Any] = lambda: None

    def fill(self, value: Any) -> None:
        """What is kept of a source is the same object at every step, and is copied once."""
        if not self._is_empty and (isinstance(value, np.ndarray) or value is not self._holder()):
            self.value.update_inplace(value)
            self._holder = weakref.ref(value)

    def lend(self) -> Any:
        """A handle for a state to keep. Nothing writes here again while it lives."""
        handle = copy.copy(self.value)
        self._holder = weakref.ref(handle)
        return handle

    @property
    def is_lent(self) -> bool:
        return self._holder() is not None


class _Capture:
    def __init__(self, graph: Graph, number: int, inputs: dict[str, _Buffer], values: Values, like: Values) -> None:
        self._graph, self._inputs = graph, inputs
        self.outputs = {key: _Buffer(like[key], graph.location) for key in graph.keys}
        self._binding, self._options = graph.session.io_binding(), ort.RunOptions()
        self._options.add_run_config_entry("gpu_graph_id", str(number))
        for name in graph.inputs:
            if name in inputs:
                self._binding.bind_ortvalue_input(name, inputs[name].value)
            else:
                self._binding.bind_cpu_input(name, values[name])
        for name, key in zip(graph.outputs, graph.keys, strict=True):
            self._binding.bind_ortvalue_output(name, self.outputs[key].value)
        self.trials_left = _TRIALS

    def run(self, values: Values, fetch: Collection[str]) -> dict[str, Any]:
        """The first run captures. It computes the step several times, which is harmless, since no input is written."""
        for name, buffer in self._inputs.items():
            buffer.fill(values[name])
        self._graph.session.run_with_iobinding(self._binding, self._options)
        return {key: one.value.numpy() if key in fetch else one.lend() for key, one in self.outputs.items()}


class Replayed:
    """A capture's first replays are trials, which the eager graph answers and the replay must agree with.

    After a failed trial all steps are eager, and `failure` says why.
    """

    name = "CUDA graphs"

    def __init__(self, eager: Graph, open_capturing: Callable[[], Graph]) -> None:
        self._eager, self._open_capturing = eager, open_capturing
        self._capturing: Graph | None = None  # a session of its own: a replay writes all over its session's memory
        self._runs: Counter[Hashable] = Counter()
        self._captures: dict[Hashable, list[_Capture]] = {}
        self._inputs: dict[Hashable, _Buffer] = {}
        self._count = self._bytes = 0
        self._is_capturable = True
        self.uses = 0  # not counting the trials
        self.failure = ""

    def __call__(self, values: Values, fetch: Collection[str]) -> dict[str, Any]:
        if self.failure or not self._is_capturable or values["tokens"].size > _MOST_TOKENS:
            return self._eager(values, fetch)
        # ONNX Runtime keeps its captures by thread.
        key = (threading.get_ident(), values["count"].item(), *(_shape(values[name]) for name in self._eager.inputs))
        with GPU_LOCK:
            captures = self._captures.get(key, [])
            free = next((one for one in captures if not any(out.is_lent for out in one.outputs.values())), None)
            if free and not free.trials_left:
                self.uses += 1
                return free.run(values, fetch)
            expected = self._eager(values, fetch)
            # Where the state keeps its shape, two captures take turns, each reading what the other wrote.
            if free or (len(captures) < 2 and self._is_worth_capturing(key)):
                self._trial(key, free, values, expected)
            return expected

    def _is_worth_capturing(self, key: Hashable) -> bool:
        if self._count == _MOST_CAPTURES or self._bytes > _MOST_BYTES:
            return False
        if len(self._runs) > 16 * _MOST_CAPTURES:
            self._runs.clear()
        self._runs[key] += 1
        return self._runs[key] > EAGER_RUNS

    def _trial(self, key: Hashable, capture: _Capture | None, values: Values, expected: Values) -> None:
        try:
            capture = capture or self._capture(key, values, expected)
            found = capture.run(values, expected.keys())
            capture.trials_left -= 1
            if not all(np.allclose(found[name], _array(expected[name]), atol=_TOLERANCE) for name in expected):
                self.failure = "a replayed step differed from an eager one"
        except Exception as error:  # ONNX Runtime's errors have no common base
            if "cannot use the graph capture" in str(error):  # it has work for the host, as transformers' models do
                self._is_capturable = False
            else:
                self.failure = f"a step could not be captured ({str(error).strip()[-200:]})"
        if self.failure:
            self._capturing, self._captures, self._inputs = None, {}, {}

    def _capture(self, key: Hashable, values: Values, like: Values) -> _Capture:
        graph = self._capturing = self._capturing or self._open_capturing()
        inputs = {}
        for name in graph.inputs.keys() - {"count"}:  # which the host reads, and is part of the key
            if (shared := (name, _shape(values[name]))) not in self._inputs:
                self._inputs[shared] = _Buffer(values[name], graph.location)
                self._bytes += self._inputs[shared].value.tensor_size_in_bytes()
            inputs[name] = self._inputs[shared]
        capture = _Capture(graph, self._count, inputs, values, like)
        self._count += 1
        self._bytes += sum(one.value.tensor_size_in_bytes() for one in capture.outputs.values())
        # If capturing reuses memory that an earlier capture still reads, that shows among the first few.
        if self._count <= _FIRST_CAPTURES:
            for earlier in (one for captures in self._captures.values() for one in captures):
                earlier.trials_left = max(1, earlier.trials_left)
        self._captures.setdefault(key, []).append(capture)
        return capture


def _shape(value: Any) -> tuple[int, ...]:
    return value.shape if isinstance(value, np.ndarray) else tuple(value.shape())


def _array(value: Any) -> Any:
    return value if isinstance(value, np.ndarray) else value.numpy()

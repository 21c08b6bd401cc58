"""One ONNX graph, run with its state left on the device."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort

from seqdeck.engine import hardware

CUDA = "CUDAExecutionProvider"
_FETCHED = ("log_probs", "attention", "characters")

ort.set_default_logger_severity(4)  # it logs in colour to standard error, over the app; failures are raised anyway


class NoCuda(Exception):
    """ONNX Runtime was asked for CUDA and took the CPU, which it does without raising."""


@dataclass(frozen=True)
class Device:
    gpu: int | None = None
    threads: int | None = None
    exact: bool = False  # whether to pass over the graphs that compute in int8

    @property
    def quantized(self) -> bool:
        return self.gpu is None and not self.exact

    @property
    def workers(self) -> int:
        return 1 if self.gpu is not None else self.threads or min(hardware.cores(), hardware.MOST_WORKERS)


class Graph:
    """Outputs named in `_FETCHED` come back as arrays. The others stay where they were computed, to be fed back."""

    def __init__(self, path: Path, device: Device) -> None:
        options = ort.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = 1
        providers: list[Any] = ["CPUExecutionProvider"]
        if device.gpu is not None:
            # Without TF32, a GPU's answers are the CPU's.
            providers.insert(0, (CUDA, {"device_id": device.gpu, "use_tf32": 0, "cudnn_conv_algo_search": "HEURISTIC"}))
        self._session = ort.InferenceSession(path, options, providers=providers, enable_fallback=0)
        if device.gpu is not None and self._session.get_providers()[0] != CUDA:
            raise NoCuda
        self.inputs: dict[str, list[int | str]] = {node.name: node.shape for node in self._session.get_inputs()}
        location = ("cpu", 0) if device.gpu is None else ("cuda", device.gpu)
        self._names = [node.name for node in self._session.get_outputs()]
        self._outputs = [(name, *(("cpu", 0) if name in _FETCHED else location)) for name in self._names]
        self._keys = [name.removeprefix("next_") for name in self._names]
        self.binds = device.gpu is not None  # on a CPU, arrays are not copied, and are quicker to pass

    def __call__(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The outputs by name, where `next_x` is given as `x`. Values that the graph has no use for are ignored."""
        if not self.binds:
            outputs = self._session.run(self._names, {name: values[name] for name in self.inputs})
            return dict(zip(self._keys, outputs, strict=True))
        binding = self._session.io_binding()  # a new one each time, so that no run writes over an earlier state
        for name in self.inputs:
            if isinstance(value := values[name], np.ndarray):
                binding.bind_cpu_input(name, np.ascontiguousarray(value))
            else:
                binding.bind_ortvalue_input(name, value)
        for output in self._outputs:
            binding.bind_output(*output)
        self._session.run_with_iobinding(binding)
        bound = dict(zip(self._keys, binding.get_outputs(), strict=True))
        return bound | {name: bound[name].numpy() for name in _FETCHED if name in bound}

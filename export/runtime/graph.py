"""One ONNX graph, run with its state left on the device."""

import threading
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort

from seqdeck.engine import hardware
from seqdeck.engine.errors import SeqdeckError

CUDA = "CUDAExecutionProvider"
GPU_LOCK = threading.RLock()  # while one thread captures a CUDA graph, no other may allocate
_MOST_THREADS = 8  # for one product; by then it waits for memory
_FETCHED = ("log_probs", "attention", "characters")

ort.set_default_logger_severity(4)  # it logs in colour to standard error, over the app; failures are raised anyway


class NoCuda(Exception):
    """ONNX Runtime was asked for CUDA and took the CPU, which it does without raising."""


@dataclass(frozen=True)
class Device:
    gpu: int | None = None
    threads: int | None = None
    exact: bool = False  # whether to pass over the graphs that compute in int8, and a GPU's fast paths
    large: bool = False  # whether the model's products are worth sharing out among the cores
    full_range: bool = False  # whether int8 weights go up to 127, as a pretrained model's do
    # How a CPU takes the weights. With neither, it multiplies by them where they lie in their file.
    folds: bool = True  # whether it computes at load what depends on them alone, as dequantizing does
    packs: bool = True  # whether it copies them into the layout that is quickest to multiply by

    @property
    def quantized(self) -> bool:
        return self.gpu is None and not self.exact

    @property
    def workers(self) -> int:
        if self.gpu is not None or self.large:
            return 1
        return self.threads or min(hardware.cores(), hardware.MOST_WORKERS)


class Graph:
    """The graph at `path`, or one that was `rewritten` from it and has the same weights."""

    def __init__(self, path: Path, device: Device, rewritten: bytes | None = None, *, captures: bool = False) -> None:
        options = ort.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = 1
        if rewritten:
            options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(path.parent))
        if device.gpu is None:
            self.session = _on_cpu(rewritten or path, options, device)
        else:
            self.session = _on_cuda(rewritten or path, options, device.gpu, captures)
        self.inputs: dict[str, list[int | str]] = {node.name: node.shape for node in self.session.get_inputs()}
        self.optional = [node.name for node in self.session.get_overridable_initializers()]
        self.outputs = [node.name for node in self.session.get_outputs()]
        self.keys = [name.removeprefix("next_") for name in self.outputs]
        self.location = ("cpu", 0) if device.gpu is None else ("cuda", device.gpu)
        self.binds = device.gpu is not None  # on a CPU, arrays are not copied, and are quicker to pass

    def __call__(self, values: Mapping[str, Any], fetch: Collection[str] = _FETCHED) -> dict[str, Any]:
        """The outputs by name, where `next_x` is given as `x`. Values that the graph has no use for are ignored.

        Outputs named in `fetch` come back as arrays. The others stay where they were computed, to be fed back.
        """
        if not self.binds:
            given = {name: values[name] for name in self.inputs}
            if self.optional:
                given |= {name: values[name] for name in self.optional if name in values}
            outputs = self.session.run(self.outputs, given)
            return dict(zip(self.keys, outputs, strict=True))
        try:
            with GPU_LOCK:
                bound = self._run_bound(values, fetch)
        except Exception as error:  # ONNX Runtime's errors have no common base
            if hardware.is_out_of_memory(error):
                raise SeqdeckError("The GPU is out of memory. Lower --batch-size, or use --device cpu.") from error
            raise
        return bound | {name: bound[name].numpy() for name in fetch if name in bound}

    def _run_bound(self, values: Mapping[str, Any], fetch: Collection[str]) -> dict[str, Any]:
        binding = self.session.io_binding()  # a new one each time, so that no run writes over an earlier state
        for name in self.inputs:
            if isinstance(value := values[name], np.ndarray):
                binding.bind_cpu_input(name, np.ascontiguousarray(value))
            else:
                binding.bind_ortvalue_input(name, value)
        for name in self.outputs:
            binding.bind_output(name, *(("cpu", 0) if name in fetch else self.location))
        self.session.run_with_iobinding(binding)
        return dict(zip(self.keys, binding.get_outputs(), strict=True))


def _on_cpu(model: Path | bytes, options: Any, device: Device) -> Any:
    if device.large:
        options.intra_op_num_threads = device.threads or min(hardware.cores(), _MOST_THREADS)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # each graph has threads of its own
    if device.full_range and not hardware.has_vnni():
        options.add_session_config_entry("session.x64quantprecision", "1")  # half as fast, and cannot overflow
    if not device.packs:
        options.add_session_config_entry("session.disable_prepacking", "1")
    left_out = [] if device.folds else ["ConstantFolding"]
    return ort.InferenceSession(
        model, options, ["CPUExecutionProvider"], enable_fallback=0, disabled_optimizers=left_out
    )


def _on_cuda(model: Path | bytes, options: Any, gpu: int, captures: bool) -> Any:
    cuda = {
        "device_id": gpu,
        "use_tf32": 0,  # without it, a GPU's answers are the CPU's
        "cudnn_conv_algo_search": "HEURISTIC",
        "enable_cuda_graph": int(captures),
    }
    with GPU_LOCK:
        session = ort.InferenceSession(model, options, [(CUDA, cuda), "CPUExecutionProvider"], enable_fallback=0)
    if session.get_providers()[0] != CUDA:
        raise NoCuda
    return session

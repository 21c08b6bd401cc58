"""From a bundle to a model that answers, on the device that was asked for."""

from dataclasses import dataclass

import numpy as np

from seqdeck.engine import hardware
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.runs.liveness import is_live
from seqdeck.engine.tasks import Model
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.runtime.backend import OnnxLabeller, OnnxStepper, open_backend
from seqdeck.export.runtime.graph import Device


@dataclass(frozen=True)
class Loaded:
    bundle: Bundle
    model: Model
    provider: str  # the one really in use: CPU, or CUDA:N
    note: str = ""  # why a GPU that is there is not in use


def load(bundle: Bundle, device: str = "auto", threads: int | None = None) -> Loaded:
    """The CPU goes first: then a damaged bundle is not blamed on the GPU, and the GPU has answers to agree with."""
    tokenizer = bundle.tokenizer()
    may_be_replaced = bundle.folder.parent.name == "bundles" and is_live(bundle.folder.parent.parent)

    def on(gpu: int | None, *, exact: bool = False) -> OnnxStepper | OnnxLabeller:
        backend = open_backend(bundle.folder, Device(gpu, threads, exact))
        if may_be_replaced:  # then no graph can wait until it is needed
            backend.graphs.open_all()
        return backend

    def loaded(backend: OnnxStepper | OnnxLabeller, provider: str, note: str = "") -> Loaded:
        model = Model(bundle.task, tokenizer, backend, bundle.manifest.settings, bundle.manifest.doubt)
        return Loaded(bundle, model, provider, note)

    index, trial = hardware.cuda_index(device), (tokenizer.special, 2 if bundle.task.open_ended else 1)
    try:
        on_cpu = on(None)
        if on_cpu.try_out(*trial).shape[-1] != tokenizer.sizes[1]:
            raise ValueError("its tokenizer and its graphs do not match")
    except Exception as error:  # ONNX Runtime's errors have no common base
        raise SeqdeckError(f"The bundle {bundle.folder} is damaged: {str(error).strip()}") from error
    if index is None or (device == "auto" and not hardware.gpus()):
        return loaded(on_cpu, "CPU")
    from seqdeck.export.runtime import cuda

    try:
        cuda.load_libraries()
        on_gpu = on(index)
        if not np.allclose(on_gpu.try_out(*trial), on(None, exact=True).try_out(*trial), atol=0.02):
            raise ValueError("its answers differ from the CPU's")
        return loaded(on_gpu, f"CUDA:{index}")
    except Exception as error:
        problem = cuda.diagnose(index, error)
    if device != "auto":
        raise SeqdeckError(f"Cannot use {device}: {problem}")
    return loaded(on_cpu, "CPU", f"There is a GPU, but this runs on the CPU: {problem}")

"""From a bundle to a model that answers, on the device that was asked for."""

import os
from dataclasses import dataclass, replace

import numpy as np

from seqdeck.engine import hardware
from seqdeck.engine.data.ragged import Floats
from seqdeck.engine.errors import SeqdeckError, UsageError
from seqdeck.engine.runs.liveness import is_live
from seqdeck.engine.tasks import Model
from seqdeck.engine.tokenizers import Tokenizer
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.bundle.pulled import PRETRAINED_PRESET
from seqdeck.export.runtime.backend import OnnxLabeller, OnnxStepper, open_backend
from seqdeck.export.runtime.graph import Device

LARGE = 50_000_000  # parameters


@dataclass(frozen=True)
class Loaded:
    bundle: Bundle
    model: Model
    provider: str  # the one really in use: CPU, or CUDA:N
    fallback: str = ""  # why a GPU that is there is not in use

    @property
    def note(self) -> str:
        """What a user should be told of the device. A fast path may fail its trial during any answer."""
        network = self.model.network
        failures = network.graphs.failures if isinstance(network, OnnxStepper | OnnxLabeller) else []
        return " ".join(filter(None, [self.fallback, *failures]))


def load(bundle: Bundle, device: str = "auto", threads: int | None = None, *, once: bool = False) -> Loaded:
    """With `once` it is for a single text, which the CPU answers from a small model before CUDA would have started."""
    hardware.check_device(device)
    tokenizer, problems = bundle.tokenizer(), []
    if not tokenizer.sizes[1]:
        advice = f"`seqdeck train tag --from {bundle.name} --data FILE` teaches it yours"
        raise UsageError(f"{bundle.name} is an encoder with no tags yet. {advice}.")
    stays_on_cpu = device == "auto" and ((once and bundle.manifest.weights < LARGE) or not hardware.offers_a_gpu())

    def loaded(backend: OnnxStepper | OnnxLabeller, provider: str, fallback: str = "") -> Loaded:
        model = Model(bundle.task, tokenizer, backend, bundle.manifest.settings, bundle.manifest.doubt)
        return Loaded(bundle, model, provider, fallback)

    for index in [] if stays_on_cpu else hardware.gpus_to_try(device):
        from seqdeck.export.runtime import cuda

        try:
            return loaded(_on_cuda(bundle, tokenizer, index), f"CUDA:{index}")
        except Exception as error:  # ONNX Runtime's errors have no common base
            problems.append(cuda.diagnose(index, error))
    on_cpu = _on_cpu(bundle, tokenizer, _cpu(bundle, threads, once))  # so that a damaged bundle is not blamed on a GPU
    if not problems:
        return loaded(on_cpu, "CPU")
    if device != "auto":
        raise SeqdeckError(f"Cannot use {device}: {problems[0]}")
    return loaded(on_cpu, "CPU", f"There is a GPU, but this runs on the CPU: {problems[0]}")


def _cpu(bundle: Bundle, threads: int | None, once: bool) -> Device:
    """Packing a large model's weights takes as long as it saves over a hundred tokens, but over far fewer of a beam."""
    manifest = bundle.manifest
    device = Device(None, threads, full_range=manifest.preset == PRETRAINED_PRESET)
    if manifest.weights < LARGE or (search := manifest.settings.model.search_defaults) is None:
        return device
    rounded = manifest.precision != "fp32"
    return replace(device, large=True, folds=rounded, packs=rounded or not once or "beam" in search)


def _on_cpu(bundle: Bundle, tokenizer: Tokenizer, device: Device) -> OnnxStepper | OnnxLabeller:
    try:
        backend = open_backend(bundle.folder, device)
        _try_out(backend, bundle, tokenizer)
    except Exception as error:
        if hardware.is_out_of_memory(error):
            raise SeqdeckError(f"There is too little free memory to load {bundle.name}.") from error
        raise SeqdeckError(f"The bundle {bundle.folder} is damaged: {str(error).strip()}") from error
    return backend


def _on_cuda(bundle: Bundle, tokenizer: Tokenizer, index: int) -> OnnxStepper | OnnxLabeller:
    from seqdeck.export.runtime import cuda
    from seqdeck.export.runtime.cuda_backend import open_on_cuda

    cuda.load_libraries()
    # Fast paths open graphs as they go. SEQDECK_EXACT is for those who want fp32's very numbers.
    device = Device(index, exact=_may_be_replaced(bundle) or os.environ.get("SEQDECK_EXACT", "0") not in ("", "0"))
    backend = open_on_cuda(bundle.folder, device, large=bundle.manifest.weights >= LARGE, vocabulary=tokenizer.sizes[1])
    if not np.allclose(np.exp(_try_out(backend, bundle, tokenizer)).sum(axis=-1), 1, atol=0.01):
        raise ValueError("its probabilities do not add up to 1")
    return backend


def _try_out(backend: OnnxStepper | OnnxLabeller, bundle: Bundle, tokenizer: Tokenizer) -> Floats:
    if _may_be_replaced(bundle):  # then no graph can wait until it is needed
        backend.graphs.open_all()
    log_probs = backend.try_out(tokenizer.special, 2 if bundle.task.open_ended else 1)
    if log_probs.shape[-1] != tokenizer.sizes[1]:
        raise ValueError("its tokenizer and its graphs do not match")
    return log_probs


def _may_be_replaced(bundle: Bundle) -> bool:
    return bundle.folder.parent.name == "bundles" and is_live(bundle.folder.parent.parent)

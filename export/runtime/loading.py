"""From a bundle to a model that answers, on the device that was asked for."""

from dataclasses import dataclass

from engine import hardware
from engine.data.tokenizers import load_tokenizer
from engine.errors import SeqdeckError
from engine.tasks import Model
from export.bundle import Bundle
from export.runtime.backend import open_backend
from export.runtime.graph import Place


@dataclass(frozen=True)
class Loaded:
    bundle: Bundle
    model: Model
    provider: str  # the one really in use: CPU, or CUDA:N
    note: str = ""  # why a GPU that is there is not in use


def load(bundle: Bundle, device: str = "auto", threads: int | None = None) -> Loaded:
    tokenizer = load_tokenizer(bundle.verified().folder)

    def on(gpu: int | None) -> Model:
        backend = open_backend(bundle.folder, Place(gpu, threads))
        if backend.try_out() != tokenizer.sizes[1]:
            raise ValueError("its tokenizer and its graphs do not match")
        return Model(bundle.task, tokenizer, backend, bundle.manifest.settings)

    problem = ""
    index = hardware.cuda_index(device)
    if index is not None and (device != "auto" or hardware.gpus()):
        from export.runtime import cuda

        try:
            cuda.load_libraries()
            return Loaded(bundle, on(index), f"CUDA:{index}")
        except Exception as error:  # ONNX Runtime's errors have no common base
            problem = cuda.diagnose(index, error)
    try:
        model = on(None)  # even after a refusal, so that a damaged bundle is not blamed on the GPU
    except Exception as error:
        raise SeqdeckError(f"The bundle {bundle.folder} is damaged: {str(error).strip()}") from error
    if problem and device != "auto":
        raise SeqdeckError(f"Cannot use {device}: {problem}")
    return Loaded(bundle, model, "CPU", problem and f"There is a GPU, but this runs on the CPU: {problem}")

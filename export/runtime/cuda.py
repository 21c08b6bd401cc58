"""Getting CUDA ready for ONNX Runtime, and finding out why it failed."""

import io
from contextlib import redirect_stdout
from functools import cache

import onnxruntime as ort

from seqdeck.engine import hardware
from seqdeck.export.runtime.graph import CUDA

_OLDEST_DRIVER = 580  # for CUDA 13
_CHIPS = (7, 5), (8, 0), (8, 6), (8, 9), (9, 0), (12, 0)  # what the wheel has kernels for


@cache
def load_libraries() -> str:
    """Load the CUDA and cuDNN that pip installed, without importing torch. Returns its complaints, which it prints."""
    with redirect_stdout(io.StringIO()) as complaints:
        ort.preload_dlls()
    return complaints.getvalue()


def diagnose(index: int, error: Exception) -> str:
    """The likeliest cause of a failure to run on that GPU, with the fix."""
    gpus = hardware.visible_gpus()
    if not hardware.gpus():
        return "No NVIDIA GPU was found. If there is one, install its driver and check that nvidia-smi lists it."
    if CUDA not in ort.get_available_providers():
        return (
            "This ONNX Runtime has no CUDA provider. "
            "Run `pip uninstall onnxruntime onnxruntime-gpu`, then `pip install onnxruntime-gpu`."
        )
    if not gpus:
        return "CUDA_VISIBLE_DEVICES names none of the GPUs that nvidia-smi lists. Unset it, or correct it."
    if index >= len(gpus):
        return f"There is no cuda:{index}. The last visible GPU is cuda:{len(gpus) - 1}."
    gpu = gpus[index]
    if int(gpu.driver.partition(".")[0]) < _OLDEST_DRIVER:
        return f"The driver is {gpu.driver}, and CUDA 13 needs {_OLDEST_DRIVER} or later. Upgrade the driver."
    if not any(major == gpu.capability[0] and minor <= gpu.capability[1] for major, minor in _CHIPS):
        return f"onnxruntime-gpu has no kernels for the {gpu.name}. Use another GPU, or build ONNX Runtime for it."
    if "Failed to load" in load_libraries():
        return "The libraries of CUDA 13 or cuDNN 9 are missing. Run `pip install 'onnxruntime-gpu[cuda,cudnn]'`."
    detail = str(error).strip().splitlines()[-1:] or ["no reason was given"]
    return f"The CUDA provider failed ({detail[0]}). Check with nvidia-smi that the GPU has free memory."

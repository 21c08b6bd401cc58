"""Getting CUDA ready for ONNX Runtime, and finding out why it failed."""

import io
import platform
from contextlib import redirect_stdout
from functools import cache
from importlib import import_module, metadata

import onnxruntime as ort

from seqdeck.engine import hardware
from seqdeck.export.runtime.graph import CUDA

_CHIPS = (7, 5), (8, 0), (8, 6), (8, 9), (9, 0), (12, 0)  # what PyPI's wheel for x86-64 has kernels for
_FOR_CUDA_12 = (
    "A build for CUDA 12 needs no root: `pip install --force-reinstall --no-deps onnxruntime-gpu --index-url "
    "https://aiinfra.pkgs.visualstudio.com/PublicPackages/_packaging/onnxruntime-cuda-12/pypi/simple/`"
)


@cache
def load_libraries() -> str:
    """Load the CUDA and cuDNN that pip installed, without importing torch. Returns its complaints, which it prints."""
    with redirect_stdout(io.StringIO()) as complaints:
        ort.preload_dlls()
    return complaints.getvalue()


def built_for() -> int:
    """The major version of the CUDA that this ONNX Runtime needs."""
    return int(import_module("onnxruntime.capi.build_and_package_info").cuda_version.partition(".")[0])


def has_cudnn_for(cuda: int) -> bool:
    return any(metadata.distributions(name=f"nvidia-cudnn-cu{cuda}"))


def diagnose(index: int, error: Exception) -> str:
    """The likeliest cause of a failure to run on that GPU, with the fix."""
    if why := hardware.why_no_gpu(index):
        return why
    if CUDA not in ort.get_available_providers():
        return (
            "This ONNX Runtime has no CUDA provider. "
            "Run `pip uninstall onnxruntime onnxruntime-gpu`, then `pip install onnxruntime-gpu`."
        )
    gpu, cuda = hardware.visible_gpus()[index], built_for()
    if not gpu.runs_cuda(12):
        return f"The driver is {gpu.driver}, and CUDA 12 needs {hardware.OLDEST_DRIVERS[12]}. Upgrade the driver."
    if not gpu.runs_cuda(cuda):
        needs = f"ONNX Runtime's CUDA {cuda} needs {hardware.OLDEST_DRIVERS[cuda]}"
        return f"The driver is {gpu.driver}, and {needs}. {_FOR_CUDA_12}, beside PyTorch's for CUDA 12."
    if cuda > 12 and gpu.capability < _CHIPS[0]:
        return f"CUDA {cuda} has no kernels for the {gpu.name}. {_FOR_CUDA_12}, beside PyTorch's for CUDA 12."
    if hardware.is_out_of_memory(error):
        return f"The {gpu.name} has too little free memory. nvidia-smi shows what holds it."
    has_kernels = any(major == gpu.capability[0] and minor <= gpu.capability[1] for major, minor in _CHIPS)
    if cuda > 12 and platform.machine() == "x86_64" and not has_kernels:
        return f"onnxruntime-gpu has no kernels for the {gpu.name}. Use another GPU, or build ONNX Runtime for it."
    if "Failed to load" in load_libraries():
        if cuda > 12 and has_cudnn_for(12):  # the two cuDNNs share one folder, so ours would break PyTorch's
            return f"PyTorch brought CUDA 12, and this ONNX Runtime needs CUDA {cuda}. {_FOR_CUDA_12}."
        return f"The libraries of CUDA {cuda} or cuDNN 9 are missing. Run `pip install 'onnxruntime-gpu[cuda,cudnn]'`."
    detail = str(error).strip().splitlines()[-1:] or ["no reason was given"]
    return f"The CUDA provider failed ({detail[0]})."

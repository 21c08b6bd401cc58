"""What this machine has, found without importing torch."""

import os
import platform
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from engine.errors import UsageError


@dataclass(frozen=True)
class Gpu:
    name: str
    memory: int
    capability: tuple[int, int]
    driver: str


def gpus() -> list[Gpu]:
    """The GPUs that the NVIDIA driver reports; none where there is no driver."""
    import pynvml

    try:
        pynvml.nvmlInit()
        handles = map(pynvml.nvmlDeviceGetHandleByIndex, range(pynvml.nvmlDeviceGetCount()))
        return [
            Gpu(
                name=pynvml.nvmlDeviceGetName(handle),
                memory=pynvml.nvmlDeviceGetMemoryInfo(handle).total,
                capability=pynvml.nvmlDeviceGetCudaComputeCapability(handle),
                driver=pynvml.nvmlSystemGetDriverVersion(),
            )
            for handle in handles
        ]
    except pynvml.NVMLError:
        return []


def cores() -> int:
    """How many cores this process is allowed to use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def processor() -> str:
    with suppress(OSError):
        if found := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            return found[1]
    return platform.machine()


def cuda_index(device: str) -> int | None:
    """The GPU that `auto`, `cpu` or `cuda[:N]` would use; None for `cpu`."""
    if not (found := re.fullmatch(r"auto|cpu|cuda(?::([0-9]{1,3}))?", device)):
        raise UsageError(f"The device is auto, cpu, cuda or cuda:N, not {device!r}.")
    return None if device == "cpu" else int(found[1] or 0)

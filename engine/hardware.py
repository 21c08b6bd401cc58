"""What this machine has, found without importing torch."""

import os
import platform
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seqdeck.engine.errors import UsageError

MOST_WORKERS = 4  # threads that each take a batch; by then Python's share of a step keeps one core busy


@dataclass(frozen=True)
class Gpu:
    index: int  # as nvidia-smi counts
    uuid: str
    name: str
    memory: int
    free: int
    load: int | None  # per cent
    capability: tuple[int, int]
    driver: str


def gpus() -> list[Gpu]:
    """The GPUs that the NVIDIA driver reports; none where there is no driver."""
    import pynvml

    try:
        pynvml.nvmlInit()
        return [_describe(pynvml, index) for index in range(pynvml.nvmlDeviceGetCount())]
    except pynvml.NVMLError:
        return []


def _describe(nvml: Any, index: int) -> Gpu:
    handle, total, free, load = nvml.nvmlDeviceGetHandleByIndex(index), 0, 0, None
    with suppress(nvml.NVMLError):  # a partitioned GPU, or one that shares the host's memory, may not tell
        memory = nvml.nvmlDeviceGetMemoryInfo(handle)
        total, free = memory.total, memory.free
        load = nvml.nvmlDeviceGetUtilizationRates(handle).gpu
    return Gpu(
        index=index,
        uuid=nvml.nvmlDeviceGetUUID(handle),
        name=nvml.nvmlDeviceGetName(handle),
        memory=total,
        free=free,
        load=load,
        capability=nvml.nvmlDeviceGetCudaComputeCapability(handle),
        driver=nvml.nvmlSystemGetDriverVersion(),
    )


def visible_gpus() -> list[Gpu]:
    """The GPUs as CUDA numbers them in this process. Like CUDA, it stops at an entry that it cannot place."""
    found, listed = gpus(), os.environ.get("CUDA_VISIBLE_DEVICES")
    if listed is None:
        return found
    visible = []
    for entry in map(str.strip, listed.split(",")):
        if not (named := [gpu for gpu in found if entry == str(gpu.index) or (entry and gpu.uuid.startswith(entry))]):
            break
        visible.append(named[0])
    return visible


def cores() -> int:
    """How many cores this process is allowed to use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def processor() -> str:
    with suppress(OSError):
        if found := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            return found[1]
    return platform.machine()


def check_device(device: str, threads: int | None = None) -> None:
    if threads is not None and threads not in range(1, 1025):
        raise UsageError("The number of threads must be from 1 to 1,024.")
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]{1,3})?", device):
        raise UsageError(f"The device is auto, cpu, cuda or cuda:N, not {device!r}.")


def cuda_index(device: str) -> int | None:
    """The GPU to try for a device's name: the one named, or else the one with most free memory. None for `cpu`."""
    check_device(device)
    if device == "cpu":
        return None
    os.environ.setdefault("CUDA_DEVICE_ORDER", "PCI_BUS_ID")  # or CUDA and the driver may number the GPUs differently
    if number := device.partition(":")[2]:
        return int(number)
    free = [gpu.free for gpu in visible_gpus()]
    return free.index(max(free)) if free else 0

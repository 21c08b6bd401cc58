"""What this machine has, found without importing torch."""

import os
import platform
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from seqdeck.engine.errors import UsageError

# Where other work takes a core, OpenMP's long wait for the thread that lost it would slow PyTorch fiftyfold.
SHORT_SPIN = {"GOMP_SPINCOUNT": "1000"}
MOST_WORKERS = 4  # threads that each take a batch; by then Python's share of a step keeps one core busy
OLDEST_DRIVERS = {12: 525, 13: 580}  # for each version of CUDA
TORCH_FOR_CUDA_12 = "pip install --force-reinstall 'torch<2.15' --index-url https://download.pytorch.org/whl/cu126"
_VISIBLE = "CUDA_VISIBLE_DEVICES"
# As PyTorch, ONNX Runtime, CUDA, cuBLAS, cuDNN and C++ each put it.
_EXHAUSTED = re.compile(r"out.of.memory|allocate memory|not enough memory|_ALLOC(ATION)?_FAILED|bad.alloc", re.I)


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
    fault: str = ""  # if the driver cannot describe it, why not

    def runs_cuda(self, version: int) -> bool:
        """Whether its driver is new enough."""
        return int(self.driver.partition(".")[0]) >= OLDEST_DRIVERS.get(version, 0)


def gpus() -> list[Gpu]:
    """The GPUs that the NVIDIA driver reports, faulty ones too; none where there is no driver."""
    import pynvml

    try:
        pynvml.nvmlInit()
        count = pynvml.nvmlDeviceGetCount()
    except pynvml.NVMLError:
        return []
    found = []
    for index in range(count):
        try:
            found.append(_describe(pynvml, pynvml.nvmlDeviceGetHandleByIndex(index)))
        except pynvml.NVMLError as error:
            found.append(Gpu(index, "", "", 0, 0, None, (0, 0), "0", fault=str(error)))
    return found


def _describe(nvml: Any, handle: Any) -> Gpu:
    total, free, load = 0, 0, None
    with suppress(nvml.NVMLError):  # a partitioned GPU, or one that shares the host's memory, may not tell
        memory = nvml.nvmlDeviceGetMemoryInfo(handle)
        total, free = memory.total, memory.free
        load = nvml.nvmlDeviceGetUtilizationRates(handle).gpu
    return Gpu(
        index=nvml.nvmlDeviceGetIndex(handle),
        uuid=nvml.nvmlDeviceGetUUID(handle),
        name=nvml.nvmlDeviceGetName(handle),
        memory=total,
        free=free,
        load=load,
        capability=nvml.nvmlDeviceGetCudaComputeCapability(handle),
        driver=nvml.nvmlSystemGetDriverVersion(),
    )


def _mig_instance(uuid: str) -> list[Gpu]:
    """The partition with that id, if there is one, as a GPU with its own memory."""
    import pynvml

    try:
        handle = pynvml.nvmlDeviceGetHandleByUUID(uuid)
        whole = _describe(pynvml, pynvml.nvmlDeviceGetDeviceHandleFromMigDeviceHandle(handle))
        memory = pynvml.nvmlDeviceGetMemoryInfo(handle)
    except pynvml.NVMLError:
        return []
    return [replace(whole, uuid=uuid, memory=memory.total, free=memory.free)]


def visible_gpus() -> list[Gpu]:
    """The GPUs as CUDA numbers them in this process. Like CUDA, it stops at an entry that it cannot place."""
    found, listed = gpus(), os.environ.get(_VISIBLE)
    if listed is None or not found:
        return found
    visible = []
    for entry in map(str.strip, listed.split(",")):
        prefix = entry.removeprefix("MIG-").partition("/")[0]  # older drivers write MIG-GPU-UUID/1/0
        named = [gpu for gpu in found if entry == str(gpu.index) or (prefix and gpu.uuid.startswith(prefix))]
        if not named and entry.startswith("MIG-"):
            named = _mig_instance(entry)
        if not named:
            break
        visible.append(named[0])
    return visible


def offers_a_gpu() -> bool:
    """Whether there is one, and CUDA_VISIBLE_DEVICES does not say, in one of the usual ways, to use none."""
    return os.environ.get(_VISIBLE, "0").strip().lower() not in ("", "-1", "none", "nodevfiles") and bool(gpus())


def gpus_to_try(device: str) -> list[int]:
    """CUDA's numbers for a device's name: the one named, or else all, with the most free memory first."""
    check_device(device)
    if device == "cpu":
        return []
    os.environ.setdefault("CUDA_DEVICE_ORDER", "PCI_BUS_ID")  # or CUDA and the driver may number the GPUs differently
    if number := device.partition(":")[2]:
        return [int(number)]
    visible = visible_gpus()
    working = [gpu for gpu in visible if not gpu.fault]
    if working and working != visible:  # CUDA may not start at all while it sees a faulty one
        os.environ[_VISIBLE] = ",".join(gpu.uuid for gpu in working)
    return sorted(range(len(working)), key=lambda index: -working[index].free) or [0]


def why_no_gpu(index: int) -> str | None:
    """What the driver knows against using cuda:`index`, with the fix; None if it knows nothing."""
    visible = visible_gpus()
    if not gpus():
        return "No NVIDIA GPU was found. If there is one, install its driver and check that nvidia-smi lists it."
    if not visible:
        return f"{_VISIBLE} names none of the GPUs that nvidia-smi lists. Unset it, or correct it."
    if index >= len(visible):
        return f"There is no cuda:{index}. The last visible GPU is cuda:{len(visible) - 1}."
    if fault := visible[index].fault:
        return f"GPU {visible[index].index} is faulty ({fault}). Use another."
    return None


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or bool(_EXHAUSTED.search(str(error)))


def cores() -> int:
    """How many cores this process is allowed to use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _of_processor(field: str) -> str:
    with suppress(OSError):
        if found := re.search(rf"^{field}\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            return found[1]
    return ""


def processor() -> str:
    return _of_processor("model name") or platform.machine()


def has_bf16() -> bool:
    return "avx512_bf16" in _of_processor("flags").split()


@cache
def has_vnni() -> bool:
    """Whether the processor is known to add up products of bytes in 32 bits. Older x86 chips overflow in 16."""
    return not {"avx512_vnni", "avx_vnni"}.isdisjoint(_of_processor("flags").split())


def check_device(device: str, threads: int | None = None) -> None:
    if threads is not None and threads not in range(1, 1025):
        raise UsageError("The number of threads must be from 1 to 1,024.")
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]{1,3})?", device):
        raise UsageError(f"The device is auto, cpu, cuda or cuda:N, not {device!r}.")

"""Shared boxes, with a stand-in for the driver's library."""

import os
import sys
from types import SimpleNamespace

import pytest

from seqdeck.engine import hardware


class Lost(Exception):
    pass


@pytest.fixture(autouse=True)
def box(monkeypatch):
    """Four GPUs, of which the second has fallen off the bus and the last has a partition. A handle is an id."""
    free = {"GPU-a": 5, "GPU-b": None, "GPU-c": 70, "GPU-d": 30, "MIG-e": 9}

    def handle(uuid):
        if free.get(uuid) is None:
            raise Lost("GPU is lost")
        return uuid

    driver = SimpleNamespace(
        NVMLError=Lost,
        nvmlInit=lambda: None,
        nvmlDeviceGetCount=lambda: 4,
        nvmlDeviceGetHandleByIndex=lambda index: handle(list(free)[index]),
        nvmlDeviceGetHandleByUUID=handle,
        nvmlDeviceGetDeviceHandleFromMigDeviceHandle=lambda _: "GPU-d",
        nvmlDeviceGetIndex=list(free).index,
        nvmlDeviceGetUUID=str,
        nvmlDeviceGetName=lambda _: "H100",
        nvmlDeviceGetMemoryInfo=lambda uuid: SimpleNamespace(total=80, free=free[uuid]),
        nvmlDeviceGetUtilizationRates=lambda _: SimpleNamespace(gpu=0),
        nvmlDeviceGetCudaComputeCapability=lambda _: (9, 0),
        nvmlSystemGetDriverVersion=lambda: "580.1",
    )
    monkeypatch.setitem(sys.modules, "pynvml", driver)
    monkeypatch.setattr(os, "environ", {key: os.environ[key] for key in os.environ if not key.startswith("CUDA_")})


def test_a_faulty_gpu_hides_no_other_and_auto_hides_it_from_cuda():
    assert [gpu.fault for gpu in hardware.gpus()] == ["", "GPU is lost", "", ""]
    assert "GPU 1 is faulty" in hardware.why_no_gpu(1) and hardware.gpus_to_try("cuda:2") == [2]
    order = hardware.gpus_to_try("auto")
    assert os.environ["CUDA_VISIBLE_DEVICES"] == "GPU-a,GPU-c,GPU-d"
    assert [hardware.visible_gpus()[index].free for index in order] == [70, 30, 5]


@pytest.mark.parametrize(
    ("listed", "free", "best"),
    [("3,2", [30, 70], 1), ("GPU-c, 0", [70, 5], 0), ("MIG-e", [9], 0), ("MIG-GPU-d/1/0", [30], 0), ("0,9,2", [5], 0)],
)
def test_auto_takes_the_visible_gpu_with_most_free_memory(listed, free, best):
    os.environ["CUDA_VISIBLE_DEVICES"] = listed
    assert [gpu.free for gpu in hardware.visible_gpus()] == free
    assert hardware.gpus_to_try("auto")[0] == best and hardware.why_no_gpu(best) is None


@pytest.mark.parametrize(("listed", "is_a_mistake"), [("", False), ("-1", False), ("7", True), ("MIG-z", True)])
def test_hiding_every_gpu_is_told_from_naming_one_that_is_not_there(listed, is_a_mistake):
    os.environ["CUDA_VISIBLE_DEVICES"] = listed
    assert hardware.offers_a_gpu() == is_a_mistake and "names none" in hardware.why_no_gpu(0)


def test_every_form_of_exhausted_memory_is_known():
    for message in (
        "CUDA out of memory. Tried to allocate 2.00 GiB",
        "CUDA error: out of memory",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
        "cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED",
        "CUDA_ERROR_OUT_OF_MEMORY",
        "DefaultCPUAllocator: can't allocate memory",
        "DefaultCPUAllocator: not enough memory",
        "Failed to allocate memory for requested buffer of size 64",
        "std::bad_alloc",
    ):
        assert hardware.is_out_of_memory(RuntimeError(message)), message
    assert not hardware.is_out_of_memory(RuntimeError("CUDA error: an illegal memory access was encountered"))

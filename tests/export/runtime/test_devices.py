"""Where a model runs. These tests stand in for the driver."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from seqdeck.engine import hardware
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.tasks import TASKS
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.runtime import cuda, loading
from seqdeck.export.runtime.loading import load
from tests.support.commands import installed
from tests.support.models import shipped

H100 = hardware.Gpu(0, "GPU-a", "H100", 80, 10, 0, (9, 0), "580.1")
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def test_cuda_that_cannot_be_had_is_an_error():
    for words in (["reverse", "abc"], ["train", "reverse", "--preset", "tiny"]):
        result = installed(*words, "--device", "cuda", env=NO_GPU)
        assert (result.status, result.out) == (1, "")
        assert "Cannot use cuda: " in result.err


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no affinity here")
def test_threads_fit_the_allowed_cores_and_the_provider_is_shown():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert load(Bundle.find("tag"), "cpu").model.network.workers == 1
        assert installed("reverse", "abc", env=NO_GPU)[:2] == (0, "cba\n")
        assert "· CPU" in installed("reverse", "abc", env=NO_GPU).err
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.parametrize(
    ("gpu", "error", "why"),
    [
        ({"driver": "470.1"}, "", "Upgrade the driver"),
        ({"driver": "535.1"}, "", "A build for CUDA 12 needs no root"),
        ({"capability": (7, 0)}, "", "no kernels for the H100. A build for CUDA 12 needs no root"),
        ({"fault": "GPU is lost"}, "", "is faulty"),
        ({}, "CUBLAS_STATUS_ALLOC_FAILED", "free memory"),
    ],
)
def test_a_failure_on_a_gpu_is_explained(monkeypatch, gpu, error, why):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(hardware, "gpus", lambda: [replace(H100, **gpu)])
    monkeypatch.setattr(cuda.ort, "get_available_providers", lambda: [cuda.CUDA])
    monkeypatch.setattr(cuda, "built_for", lambda: 13)
    assert why in cuda.diagnose(0, RuntimeError(error))


def test_beside_pytorch_for_cuda_12_the_advice_spares_its_cudnn(monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(hardware, "gpus", lambda: [H100])
    monkeypatch.setattr(cuda.ort, "get_available_providers", lambda: [cuda.CUDA])
    monkeypatch.setattr(cuda, "load_libraries", lambda: "Failed to load libcublas.so.13")
    monkeypatch.setattr(cuda, "has_cudnn_for", lambda version: version == 12)
    monkeypatch.setattr(cuda, "built_for", lambda: 13)
    assert "cudnn]" not in cuda.diagnose(0, RuntimeError())
    monkeypatch.setattr(cuda, "built_for", lambda: 12)
    assert "CUDA 12 or cuDNN 9 are missing" in cuda.diagnose(0, RuntimeError())


def test_gpus_that_are_hidden_on_purpose_get_no_complaint(monkeypatch):
    monkeypatch.setattr(hardware, "gpus", lambda: [H100])
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    loaded = load(Bundle.find("reverse"))
    assert (loaded.provider, loaded.note) == ("CPU", "")


def test_auto_passes_over_a_gpu_that_fails(monkeypatch):
    def on_cuda(bundle, tokenizer, index):
        assert index == 0, "uncorrectable ECC error"
        return shipped("reverse").network

    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(hardware, "gpus", lambda: [H100, replace(H100, index=1, free=70)])
    monkeypatch.setattr(loading, "_on_cuda", on_cuda)
    assert load(Bundle.find("reverse")).provider == "CUDA:0"


@pytest.mark.skipif(bool(hardware.gpus()), reason="a real GPU would be used")
def test_auto_says_why_it_leaves_a_gpu_unused(monkeypatch):
    monkeypatch.setattr(hardware, "gpus", lambda: [H100])
    loaded = load(Bundle.find("reverse"))
    assert loaded.provider == "CPU" and loaded.note.startswith("There is a GPU, but this runs on the CPU: ")


@pytest.mark.parametrize("name", TASKS)
def test_io_binding_which_cuda_uses_gives_the_same_answers(name):
    task, bound = TASKS[name], load(Bundle.find(name), "cpu", 1).model
    for graph in bound.network.graphs.names:
        bound.network.graphs[graph.removesuffix(".int8")].binds = True
    texts, options = [task.example, "Ein Hund"], Options(beam=3, max_tokens=12)
    assert task.answer(bound, texts, options) == task.answer(shipped(name), texts, options)


def test_telemetry_is_off(tmp_path):
    (tmp_path / "user").mkdir()
    installed("reverse", "abc", env={"HOME": str(tmp_path / "user"), "XDG_CACHE_HOME": "", "ORT_DISABLE_TELEMETRY": ""})
    assert not list(Path(tmp_path / "user").rglob("Microsoft"))

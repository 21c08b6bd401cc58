"""Where a model runs. The tests marked `gpu` need one; the others stand in for the driver."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from seqdeck.engine import hardware
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.tasks import TASKS
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.runtime import cuda
from seqdeck.export.runtime.loading import load
from tests.support.commands import installed
from tests.support.models import exact, shipped
from tests.support.toy import LINES, toy_file
from tests.support.training import sets, train

H100 = hardware.Gpu(0, "GPU-a", "H100", 80, 10, 0, (9, 0), "580.1")
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
SEARCHES = [{"temperature": 0}, {"temperature": 0.8}, {"top_k": 5}, {"top_p": 0.9}, {"nucleus": 0.9}, {"beam": 4}]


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


def test_auto_takes_the_gpu_with_most_free_memory(monkeypatch):
    monkeypatch.setattr(
        hardware, "gpus", lambda: [replace(H100, index=at, free=free) for at, free in enumerate((5, 70, 30))]
    )
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert hardware.cuda_index("auto") == 1
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,0")
    assert hardware.cuda_index("auto") == 0


@pytest.mark.parametrize(
    ("gpu", "why"), [({"driver": "535.1"}, "Upgrade the driver"), ({"capability": (7, 0)}, "no kernels")]
)
def test_a_failure_on_a_gpu_is_explained(monkeypatch, gpu, why):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(hardware, "gpus", lambda: [replace(H100, **gpu)])
    monkeypatch.setattr(cuda.ort, "get_available_providers", lambda: [cuda.CUDA])
    assert why in cuda.diagnose(0, RuntimeError())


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


@pytest.mark.gpu
@pytest.mark.parametrize("name", TASKS)
@pytest.mark.parametrize("search", SEARCHES, ids=str)
def test_each_search_on_cuda_answers_as_on_the_cpu(name, search):
    loaded, task = load(Bundle.find(name), "cuda"), TASKS[name]
    texts, options = [task.example, task.example[:7], "Ein Hund"], Options(seed=0, max_tokens=20, **search)
    assert loaded.provider.startswith("CUDA")
    on_gpu, on_cpu = (task.answer(model, texts, options) for model in (loaded.model, exact(name)))
    assert [answer.output for answer in on_gpu] == [answer.output for answer in on_cpu]


@pytest.mark.gpu
@pytest.mark.parametrize(("name", "preset"), [(task.name, one.name) for task in TASKS.values() for one in task.presets])
def test_each_preset_trains_on_cuda_and_its_export_runs_there(name, preset):
    files = ["--data", toy_file(name), "--valid", toy_file(name)]
    run = train([name, "--preset", preset, *files, "--steps", 30, "--device", "cuda", *sets(validations=1)])
    assert (run.history.state, run.history.began.device[:4]) == ("finished", "cuda"), run.history.ended
    assert run.history.validations[-1].loss < run.history.validations[0].loss
    texts, options = [line[:8] for line in LINES[name]], Options(temperature=0, max_tokens=4)
    answers = [TASKS[name].answer(load(Bundle.find("run"), where).model, texts, options) for where in ("cuda", "cpu")]
    on_gpu, on_cpu = ([token.prob for answer in found for token in answer.tokens] for found in answers)
    assert on_gpu == pytest.approx(on_cpu, abs=1e-3)

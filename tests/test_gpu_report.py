"""`make gpu-report`, with stand-ins for the GPU and for the commands that it runs."""

import json
import shutil
from pathlib import Path

import pytest

from seqdeck.engine import hardware
from seqdeck.workflows.doctor import Check
from tests.benchmarks.race import row
from tests.tools import gpu_report


@pytest.fixture
def page(monkeypatch):
    monkeypatch.setattr(gpu_report, "PAGE", Path(shutil.copy(gpu_report.PAGE, "gpu.md")))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return gpu_report.PAGE


def test_it_writes_what_passed_and_what_did_not(monkeypatch, page):
    def python(module, *words, seconds):
        if "translation" in words:
            return False, "No module named 'ctranslate2'"
        said = {"seqdeck": str(Check("tag: answer", "passed", 1, "on CUDA:0")), "pytest": "..\n2 passed in 1s\n"}
        return True, said.get(module, json.dumps([row("step", 2, 8, "eager")]))

    monkeypatch.setattr(hardware, "gpus", lambda: [hardware.Gpu(0, "GPU-a", "T4", 16, 16, 0, (7, 5), "580.1")])
    monkeypatch.setattr(gpu_report, "python", python)
    with pytest.raises(SystemExit, match="1"):
        gpu_report.main()
    report = gpu_report.REPORT.search(page.read_text(encoding="utf-8"))[0]
    for shown in (
        ": T4, driver",
        "| tag: answer | passed | on CUDA:0 |",
        "2 passed",
        "| 4.00x |",
        "FAILED | No module",
    ):
        assert shown in report


def test_without_a_gpu_it_writes_nothing(monkeypatch, page):
    before = page.read_bytes()
    monkeypatch.setattr(hardware, "gpus", list)
    with pytest.raises(SystemExit, match="No NVIDIA GPU"):
        gpu_report.main()
    assert page.read_bytes() == before


def test_a_part_is_ended_at_its_limit():
    assert gpu_report.python("timeit", "import time; time.sleep(60)", seconds=0.2) == (False, "not done in 0 s")

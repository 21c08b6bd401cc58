"""`doctor --check` passes on a sound box, and fails on one that is not."""

import shlex
import sys
from pathlib import Path

import pytest

import seqdeck as library
from seqdeck.export.runtime import replay
from seqdeck.export.runtime.backend import OnnxLabeller
from seqdeck.workflows import box_check, doctor
from tests.support.commands import seqdeck


@pytest.mark.slow
def test_the_check_passes_on_a_cpu_and_leaves_nothing_behind(home):
    result = seqdeck("doctor", "--check", "--device", "cpu", "--threads", 1)
    assert result.status == 0, result.out
    assert result.out.count("of PyTorch on the CPU") == 4 and ", 0 failed" in result.out
    assert not home.exists()


def test_a_crash_is_a_failure(monkeypatch):
    crashing = Path("python").absolute()
    crashing.write_text(f"#!/bin/sh\n{shlex.quote(sys.executable)} -c 'import sys; sys.exit(\"Segmentation fault\")'\n")
    crashing.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(crashing))
    monkeypatch.setattr(doctor, "_devices", lambda _: {})
    result = seqdeck("doctor", "--check")
    assert result.status == 1 and "Segmentation fault" in result.out
    found = library.doctor(check=True)
    assert not found.passed and "FAILED" in repr(found) and found.facts["seqdeck"] == library.__version__


def test_answers_that_differ_from_the_cpus_are_a_failure(monkeypatch):
    def label(backend, source):
        return real(backend, source)[..., ::-1] if backend.graphs._device.quantized else real(backend, source)

    real = OnnxLabeller.label
    monkeypatch.setattr(OnnxLabeller, "label", label)
    first = next(box_check.run_checks("cpu", 1))
    assert first.result == "FAILED" and "where the CPU writes" in first.detail


@pytest.mark.gpu
def test_every_check_passes_on_a_gpu(monkeypatch, short_answers):
    monkeypatch.setattr(box_check, "STEPS", 4)
    assert [str(check) for check in box_check.run_checks("auto", None) if check.result != "passed"] == []


@pytest.mark.gpu
def test_a_fast_path_that_fails_its_trial_is_a_failure(monkeypatch):
    monkeypatch.setattr(replay, "_array", lambda value, real=replay._array: real(value) + 1)
    checks = (check for check in box_check.run_checks("auto", None) if check.name == "answer: CUDA graphs")
    assert "differed" in next(checks).detail

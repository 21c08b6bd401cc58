"""What is installed and which device is in use, and a check of the whole box."""

import json
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from typing import Literal

from seqdeck import engine
from seqdeck.engine import hardware
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.storage import data_home, home
from seqdeck.engine.tasks import TASKS
from seqdeck.export.bundle.bundle import Bundle

_PACKAGES = ("torch", "onnxruntime-gpu", "onnxruntime", "onnx", "textual", "prompt-toolkit")
Facts = dict[str, str]
Result = Literal["passed", "FAILED", "skipped"]


@dataclass(frozen=True)
class Check:
    name: str
    result: Result
    seconds: float
    detail: str

    def __str__(self) -> str:
        return f"{self.result:8} {self.name:26} {self.seconds:5.1f} s  {self.detail}"


@dataclass(frozen=True, repr=False)
class Diagnosis:
    facts: Facts
    checks: list[Check]

    @property
    def passed(self) -> bool:
        return all(check.result != "FAILED" for check in self.checks)

    def __repr__(self) -> str:
        return "\n".join([*(f"{name:16} {fact}" for name, fact in self.facts.items()), *map(str, self.checks)])


def doctor(*, check: bool = False, device: str = "auto", threads: int | None = None) -> Diagnosis:
    """What `seqdeck doctor` shows. With `check`, it also trains, exports and asks small models on that device."""
    hardware.check_device(device, threads)
    found = {name: fact for group in facts(device) for name, fact in group.items()}
    return Diagnosis(found, list(checks(device, threads)) if check else [])


def facts(device: str) -> list[Facts]:
    return [_versions(), _machine(), _devices("cuda" if device == "auto" else device), _folders()]


def checks(device: str, threads: int | None) -> Iterator[Check]:
    """Each as it ends. They have a process and a home of their own, so a crash is a failed check, and nothing stays."""
    command = [sys.executable, "-P", "-m", "seqdeck.workflows.box_check", device, str(threads or 0)]
    with tempfile.TemporaryDirectory(prefix="seqdeck-check-") as folder, tempfile.TemporaryFile() as log:
        env = {**hardware.SHORT_SPIN, **os.environ, "SEQDECK_HOME": folder}  # as a run's process has it
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log, env=env) as child:
            try:
                for line in child.stdout or ():
                    if line.startswith(b'{"name"'):  # the libraries may print too
                        yield Check(**json.loads(line))
                child.wait()
            finally:
                child.kill()
        if child.returncode:
            log.seek(0)
            last = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            yield Check("the next check", "FAILED", 0, f"Its process ended with status {child.returncode}. {last}")


def _versions() -> Facts:
    found = {
        "seqdeck": engine.__version__,
        "Python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        **{name: package.version for name in _PACKAGES for package in metadata.distributions(name=name)},
    }
    if {"onnxruntime", "onnxruntime-gpu"} <= found.keys():
        found["conflict"] = "The two ONNX Runtime packages overwrite each other. Uninstall both, then install one."
    return found


def _machine() -> Facts:
    found = {"CPU": f"{hardware.processor()}, {hardware.cores()} cores allowed"}
    gpus = hardware.gpus()
    for gpu in gpus:
        about = f"{gpu.name}, {gpu.free / 2**30:.0f} of {gpu.memory / 2**30:.0f} GiB free, driver {gpu.driver}"
        found[f"GPU {gpu.index}"] = f"faulty: {gpu.fault}" if gpu.fault else about
    if not gpus:
        found["GPU"] = "none found"
    elif (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        found["visible"] = f"{listed or 'none'} (CUDA_VISIBLE_DEVICES)"
    return found


def _devices(wanted: str) -> Facts:
    # ONNX Runtime goes first: with torch imported it would find CUDA's libraries in a way that an answer cannot.
    from seqdeck.export.runtime.loading import load

    try:
        answers = f"on {load(Bundle.find('reverse'), wanted).provider}, in ONNX Runtime"
    except SeqdeckError as error:
        answers = f"on the CPU. {error}"
    from seqdeck.engine.training.device import choose

    try:
        device, why = choose(wanted), ""
    except SeqdeckError as error:
        device, why = choose("cpu"), f" {error}"
    where = "the CPU" if why else device.description
    return {"answers": answers, "training": f"on {where}, in {device.precision}.{why}"}


def _folders() -> Facts:
    found = {"runs": f"{home() / 'runs'} (SEQDECK_HOME)", "corpora": f"{data_home()} (SEQDECK_DATA)"}
    if absent := [corpus.name for task in TASKS.values() for corpus in task.corpora if not corpus.is_here]:
        found["to download"] = f"on first use: {', '.join(absent)}"
    return found

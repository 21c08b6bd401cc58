"""`seqdeck doctor`: it tries CUDA for real, in both libraries."""

import platform
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from importlib import metadata

from seqdeck import engine
from seqdeck.engine import hardware
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.storage import data_home, home
from seqdeck.engine.tasks import TASKS
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.tui.terminal.styled import Trimmed, console, table, text

_PACKAGES = ("torch", "onnxruntime-gpu", "onnxruntime", "onnx", "textual", "prompt-toolkit")
Rows = Iterator[tuple[str, str]]


def arguments(parser: ArgumentParser) -> None:
    """It takes none."""


def run(args: Namespace) -> int:
    report = table("", "")
    for rows in (_versions(), _machine(), _cuda(), _folders()):
        for name, value in rows:
            report.add_row(text(name, "bold"), text(value))
        report.add_row()
    console().print(Trimmed(report))
    return 0


def _versions() -> Rows:
    yield "seqdeck", engine.__version__
    yield "Python", f"{platform.python_version()} on {platform.system()} {platform.machine()}"
    found = {name: package.version for name in _PACKAGES for package in metadata.distributions(name=name)}
    yield from found.items()
    if {"onnxruntime", "onnxruntime-gpu"} <= found.keys():
        yield "conflict", "The two ONNX Runtime packages overwrite each other. Uninstall both, then install one."


def _machine() -> Rows:
    yield "CPU", f"{hardware.processor()}, {hardware.cores()} cores allowed"
    gpus = hardware.gpus()
    for index, gpu in enumerate(gpus):
        yield f"GPU {index}", f"{gpu.name}, {gpu.memory / 2**30:.0f} GiB, driver {gpu.driver}"
    if not gpus:
        yield "GPU", "none found"


def _cuda() -> Rows:
    # ONNX Runtime goes first: with torch imported it would find CUDA's libraries in a way that an answer cannot.
    from seqdeck.export.runtime.loading import load

    try:
        yield "answers", f"on {load(Bundle.find('reverse'), 'cuda').provider}, in ONNX Runtime"
    except SeqdeckError as error:
        yield "answers", f"on the CPU. {error}"
    from seqdeck.engine.training.device import choose

    try:
        device, why = choose("cuda"), ""
    except SeqdeckError as error:
        device, why = choose("cpu"), f" {error}"
    where = "the CPU" if why else device.description
    yield "training", f"on {where}, in {device.precision}.{why}"


def _folders() -> Rows:
    yield "runs", f"{home() / 'runs'} (SEQDECK_HOME)"
    yield "corpora", f"{data_home()} (SEQDECK_DATA)"
    if absent := [corpus.name for task in TASKS.values() for corpus in task.corpora if not corpus.is_here]:
        yield "", f"to be downloaded on first use: {', '.join(absent)}"

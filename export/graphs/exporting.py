"""Making a bundle from a run's best checkpoint."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

import engine
from engine.data.examples import Example
from engine.data.tokenizers import load_tokenizer
from engine.decoding.options import Options
from engine.errors import SeqdeckError
from engine.models.backend import torch_backend
from engine.runs import Run
from engine.storage import reading
from engine.tasks import TASKS, Model
from engine.training.checkpoints import load_best
from export.bundle import CARD, Manifest
from export.card import model_card
from export.graphs import parity, weights
from export.graphs.trace import trace
from export.runtime.backend import open_backend
from export.runtime.graph import Place

_OWN_DATA = "Trained on its maker's own files, whose terms apply. The tokenizer holds words or pieces of them."


def export_run(run: Run, out: Path, *, precision: str = "fp32", test: list[Example] | None = None) -> Manifest:
    """`out` appears whole or not at all. The card gives the bundle's score on `test`, if there is one."""
    spec, task = run.spec, TASKS[run.spec.task]
    if not run.best.exists():
        raise SeqdeckError(f"The run {run.name} has no checkpoint to export.")
    with _appearing(out) as folder, torch.random.fork_rng(devices=[]):  # training goes on from its own random state
        tokenizer = load_tokenizer(run.folder)
        tokenizer.save(folder)
        network, step = load_best(run, tokenizer)
        with reading(run.samples) as stored:
            data = task.encode(tokenizer, [Example(*example) for example in stored], spec.settings)
        weights.store(network, folder, precision)
        graphs = trace(network, data.source.values.shape[1:])
        for name, graph in graphs.items():
            weights.link(graph, folder)
            (folder / f"{name}.onnx").write_bytes(graph.SerializeToString())

        try:
            backend = open_backend(folder, Place())
            exported = parity.predictions(backend, data)
        except Exception as error:  # ONNX Runtime's errors have no common base
            raise SeqdeckError(f"The export failed: ONNX Runtime cannot run the graphs: {error}") from error
        stored = parity.predictions(torch_backend(weights.restore(folder, spec.settings, tokenizer)), data)
        unrounded = stored if precision == "fp32" else parity.predictions(torch_backend(network), data)
        checked = parity.compare(onnx=exported, torch=stored, unrounded=unrounded, precision=precision)

        scores, seconds, hardware = _training_record(run, step)
        if test:
            scores |= _test_scores(Model(task, tokenizer, backend), test, f"{spec.corpus} test")
        manifest = Manifest(
            task=spec.task,
            preset=spec.preset,
            settings=spec.settings,
            weights=sum(weight.numel() for weight in network.parameters()),
            precision=precision,
            graphs=list(graphs),
            step=step,
            seconds=seconds,
            command=spec.command,
            hardware=hardware,
            versions={"seqdeck": engine.__version__, "torch": version("torch"), "onnx": version("onnx")},
            corpus=spec.corpus,
            credit=task.corpus(spec.corpus).credit if spec.corpus else _OWN_DATA,
            scores=scores,
            parity=checked,
        )
        manifest.save(folder)
        (folder / CARD).write_text(model_card(manifest), encoding="utf-8")
    return manifest


def _training_record(run: Run, step: int) -> tuple[dict[str, dict[str, Any]], float, str]:
    reader = Run(run.name)
    reader.refresh()
    began = reader.history.began
    hardware = f"{began.hardware}, {began.precision}" if began else "unknown hardware"
    for validated in reader.history.validations:
        if began and validated.step == step:
            figures = {"examples": began.valid_examples, **validated.figures}
            return {"validation, in PyTorch": figures}, validated.seconds, hardware
    return {}, 0.0, hardware  # the run was killed between saving this checkpoint and telling of it


def _test_scores(model: Model, test: list[Example], name: str) -> dict[str, dict[str, Any]]:
    report = model.task.score(model, test, Options())
    parts = {f"{name}: {part}": figures for part, figures in report.parts.items()}
    return {f"{what}, in ONNX Runtime": found for what, found in (parts or {name: report.summary}).items()}


def require_free(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise SeqdeckError(f"{out} exists already. Name a new or an empty folder.")


@contextmanager
def _appearing(out: Path) -> Iterator[Path]:
    require_free(out)
    out = out.resolve()
    draft = out.with_name(f".{out.name}.{os.getpid()}.part")
    draft.mkdir(parents=True)
    try:
        yield draft
        draft.replace(out)
    finally:
        shutil.rmtree(draft, ignore_errors=True)

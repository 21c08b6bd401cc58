"""Scoring a model on a corpus's test part, or on a user's files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from seqdeck.engine import hardware
from seqdeck.engine.config.checks import require
from seqdeck.engine.data.download import Progress
from seqdeck.engine.data.examples import Example
from seqdeck.engine.data.formats import delimited
from seqdeck.engine.data.sets import read_sets
from seqdeck.engine.data.user_file import is_pipe
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.errors import UsageError, unknown
from seqdeck.engine.storage import write_bytes
from seqdeck.engine.tasks import Model
from seqdeck.engine.tasks.answers import Report
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.bundle.overlap import seen_by
from seqdeck.export.runtime.loading import Loaded, load
from seqdeck.workflows.files import check_reading

BACKENDS = ("onnx", "torch")


@dataclass(frozen=True, kw_only=True)
class TestData:
    """With neither a corpus nor files, it is the test part of the model's own corpus."""

    corpus: str | None = None
    files: Sequence[Sequence[str]] = ()  # of each set
    columns: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        require(not (self.corpus and self.files), "Give a corpus or your own data, not both")
        check_reading(self.columns, self.encoding, has_files=bool(self.files))


@dataclass(frozen=True)
class Evaluation:
    loaded: Loaded
    data: str  # what was scored, in words
    options: Options
    report: Report
    notes: list[str]  # what one must know of the data and the device to trust the scores

    def record(self) -> dict[str, Any]:
        """As JSON gives it."""
        notes = self.notes + self.report.notes
        return self.report.record() | ({"notes": notes} if notes else {})

    def write_predictions(self, path: Path) -> None:
        rows = [("input", "target", "prediction"), *self.report.predictions]
        separator = "," if path.suffix.lower() == ".csv" else "\t"
        write_bytes(path, delimited.written(rows, separator).encode(errors="replace"))


def evaluate(
    model: str,
    data: TestData,
    options: Options,
    *,
    backend: str = "onnx",
    device: str = "auto",
    threads: int | None = None,
    downloading: Progress = lambda share: None,
) -> Evaluation:
    hardware.check_device(device, threads)
    if backend not in BACKENDS:
        raise unknown("backend", backend, BACKENDS)
    bundle = Bundle.find(model)
    options = bundle.task.seeded(options)
    loaded = (_in_torch if backend == "torch" else load)(bundle, device, threads)
    notes = [loaded.note] if loaded.note else []
    name, examples = _examples(bundle, data, notes.append, downloading)
    overlap = _overlap(bundle, examples, notes.append)
    report = bundle.task.score(loaded.model, examples, options)
    return Evaluation(loaded, name, options, replace(report, metrics=report.metrics | overlap), notes)


def require_new(path: Path) -> None:
    """For the predictions, before the work is done."""
    if is_pipe(path):
        return
    if path.is_dir() or (path.is_file() and path.stat().st_size):
        raise UsageError(f"{path} exists already. Name a new file.")
    if not path.parent.is_dir():
        raise UsageError(f"There is no folder {path.parent} to write {path.name} in.")


def _in_torch(bundle: Bundle, device: str, threads: int | None) -> Loaded:
    from seqdeck.engine.models.backend import torch_backend
    from seqdeck.engine.training.device import choose
    from seqdeck.export.graphs.weights import restore

    chosen, tokenizer, settings = choose(device, threads), bundle.tokenizer(), bundle.manifest.settings
    network = torch_backend(restore(bundle.folder, settings, tokenizer).to(chosen.torch))
    return Loaded(bundle, Model(bundle.task, tokenizer, network, settings), f"PyTorch on {chosen.torch}", chosen.note)


def _examples(
    bundle: Bundle, data: TestData, note: Callable[[str], None], downloading: Progress
) -> tuple[str, list[Example]]:
    if data.files:
        sets = read_sets(bundle.task.name, data.files, data.columns, data.encoding)
        for text in (text for one in sets for text in one.notes):
            note(text)
        return " and ".join(one.name for one in sets), [example for one in sets for example in one.examples]
    if not (name := data.corpus or bundle.manifest.corpus):
        raise UsageError(f"{bundle.name} was trained on your own data, so name the files to score with --data.")
    return f"the test part of {name}", bundle.task.corpus(name).load(downloading).test


def _overlap(bundle: Bundle, examples: list[Example], note: Callable[[str], None]) -> dict[str, int]:
    seen = seen_by(bundle)
    if count := seen.count(examples):
        note(f"{count:,} of these {len(examples):,} inputs are in the model's training data, so the scores flatter it.")
    if not seen.complete:
        note("Not all of the model's training data is at hand, so overlap with it could not be counted in full.")
    return {"overlap": count} if count or seen.complete else {}

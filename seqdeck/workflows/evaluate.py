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
from seqdeck.engine.runs.run import Run
from seqdeck.engine.storage import write_bytes
from seqdeck.engine.tasks import Model
from seqdeck.engine.tasks.answers import Report
from seqdeck.engine.tasks.metrics.pairs import commonest_errors
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.bundle.overlap import seen_by
from seqdeck.export.runtime.loading import Loaded, load
from seqdeck.workflows.files import check_layout, check_reading
from seqdeck.workflows.pull import find

BACKENDS = ("onnx", "torch")
CHECKPOINTS = ("best", "last")


@dataclass(frozen=True, kw_only=True)
class TestData:
    """With neither a corpus nor files, it is the test part of the model's own corpus."""

    corpus: str | None = None
    files: Sequence[Sequence[str]] = ()  # of each set
    columns: str | None = None
    encoding: str | None = None
    format: str | None = None  # for `continue`; by default, as the models learnt their text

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
        asked = {"model": self.loaded.bundle.name, "data": self.data, "search": self._search()}
        return asked | self.report.record() | ({"notes": notes} if notes else {})

    def _search(self) -> dict[str, Any]:
        """The options that bear on the scores, with the model's own defaults. A likelihood or a tag takes none."""
        model = self.loaded.model
        if model.task.open_ended or not model.task.searches:
            return {}
        options = self.options.over(model.settings.model.search_defaults)
        given = {name.replace("-", "_"): value for name, value in options.given().items() if name != "batch-size"}
        return given if options.split else given | {"split": False}

    def write_predictions(self, path: Path) -> None:
        rows = [("input", "target", "prediction"), *self.report.predictions]
        separator = "," if path.suffix.lower() == ".csv" else "\t"
        write_bytes(path, delimited.written(rows, separator).encode(errors="replace"))


def evaluate(
    models: Sequence[str],
    data: TestData,
    options: Options,
    *,
    backend: str = "onnx",
    checkpoint: str = "best",
    device: str = "auto",
    threads: int | None = None,
    downloading: Progress = lambda share: None,
) -> list[Evaluation]:
    """Each model on the same examples, which are read once."""
    hardware.check_device(device, threads)
    if backend not in BACKENDS:
        raise unknown("backend", backend, BACKENDS)
    if checkpoint not in CHECKPOINTS:
        raise unknown("checkpoint", checkpoint, CHECKPOINTS)
    bundles = [find(model) for model in models]
    task, read = bundles[0].task, list[str]()
    _require_comparable(bundles, data)
    check_layout(task.name, data.format, has_files=bool(data.files))
    if data.format is None and any(bundle.manifest.text.line_breaks for bundle in bundles):
        data = replace(data, format="text")
    options = task.seeded(options)
    name, examples = _examples(bundles[0], data, read.append, downloading)
    evaluations = []
    for bundle in bundles:
        if backend == "torch" or checkpoint == "last":
            loaded = _in_torch(bundle, device, threads, last=checkpoint == "last")
        else:
            loaded = load(bundle, device, threads)
        notes = [loaded.note, *read] if loaded.note else [*read]
        overlap = _overlap(bundle, examples, notes.append)
        own = task.seeded(bundle.options(options))
        report = task.score(loaded.model, examples, own)
        tables = report.tables | ({"errors": _errors(report)} if "exact_match" in report.metrics else {})
        report = replace(report, metrics=report.metrics | overlap, tables=tables)
        evaluations.append(Evaluation(loaded, name, own, report, notes))
    return evaluations


def _require_comparable(bundles: Sequence[Bundle], data: TestData) -> None:
    first, *others = bundles
    for other in others:
        tasks = f"{first.name} is for {first.task.name} and {other.name} for {other.task.name}"
        require(other.task is first.task, f"{tasks}, so they cannot be compared")
        is_same = bool(data.files or data.corpus) or other.manifest.corpus == first.manifest.corpus
        require(is_same, f"{first.name} and {other.name} learnt different data. Name one test with --data or --corpus")


def _errors(report: Report) -> list[dict[str, Any]]:
    return commonest_errors([one.prediction for one in report.predictions], [one.target for one in report.predictions])


def require_new(path: Path) -> None:
    """For the predictions, before the work is done."""
    if is_pipe(path):
        return
    if path.is_dir() or (path.is_file() and path.stat().st_size):
        raise UsageError(f"{path} exists already. Name a new file.")
    if not path.parent.is_dir():
        raise UsageError(f"There is no folder {path.parent} to write {path.name} in.")


def _in_torch(bundle: Bundle, device: str, threads: int | None, *, last: bool) -> Loaded:
    from seqdeck.engine.models.backend import torch_backend
    from seqdeck.engine.training.checkpoints import load_last
    from seqdeck.engine.training.device import choose
    from seqdeck.export.graphs.weights import restore

    chosen, tokenizer, settings = choose(device, threads), bundle.tokenizer(), bundle.manifest.settings
    network, provider = restore(bundle.folder, settings, tokenizer), f"PyTorch on {chosen.torch}"
    if last:
        if not (run := Run.find(bundle.name)) or not (state := load_last(run)):
            raise UsageError(f"Only a run has a last checkpoint, and {bundle.name} has none.")
        network.load_state_dict(state.get("averaged", state["weights"]))
        provider += ", its last checkpoint"
    model = Model(bundle.task, tokenizer, torch_backend(network.to(chosen.torch)), settings)
    return Loaded(bundle, model, provider, chosen.note)


def _examples(
    bundle: Bundle, data: TestData, note: Callable[[str], None], downloading: Progress
) -> tuple[str, list[Example]]:
    if data.files:
        sets = read_sets(bundle.task.name, data.files, data.columns, data.encoding, data.format)
        for text in (text for one in sets for text in one.notes):
            note(text)
        return " and ".join(one.name for one in sets), [example for one in sets for example in one.examples]
    if not (name := data.corpus or bundle.manifest.corpus):
        if bundle.manifest.origin:
            corpora = ", ".join(corpus.name for corpus in bundle.task.corpora)
            raise UsageError(f"Name what to score {bundle.name} on: files with --data, or a --corpus ({corpora}).")
        raise UsageError(f"{bundle.name} was trained on your own data, so name the files to score with --data.")
    return f"the test part of {name}", bundle.task.corpus(name).load(downloading).test


def _overlap(bundle: Bundle, examples: list[Example], note: Callable[[str], None]) -> dict[str, int]:
    seen = seen_by(bundle)
    if count := seen.count(examples):
        note(f"{count:,} of these {len(examples):,} inputs are in the model's training data, so the scores flatter it.")
    if not seen.complete:
        note("Not all of the model's training data is at hand, so overlap with it could not be counted in full.")
    return {"overlap": count} if count or seen.complete else {}

"""From what a user asks for to a run that trains, and following it to its end."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from seqdeck.engine import hardware
from seqdeck.engine.config.settings import Budget, require
from seqdeck.engine.runs.events import Event
from seqdeck.engine.runs.run import Run
from seqdeck.engine.runs.spec import Spec
from seqdeck.engine.tasks import TASKS, Task, task_named
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.workflows.files import check_reading, existing


@dataclass(frozen=True, kw_only=True)
class Request:
    """The flags of `seqdeck train`, before any is checked or filled in from a preset."""

    task: str
    name: str | None = None
    preset: str | None = None
    base: str | None = None
    corpus: str | None = None
    data: Sequence[Sequence[str]] = ()  # the files of each set
    weights: Sequence[float] = ()
    valid: Sequence[Sequence[str]] = ()
    columns: str | None = None
    encoding: str | None = None
    budget: Budget = field(default_factory=Budget)
    changes: Sequence[str] = ()  # each KEY=VALUE
    seed: int = 0
    device: str = "auto"
    threads: int | None = None


def spec_of(request: Request) -> Spec:
    task = task_named(request.task)
    _check(request)
    base = _base(task, request) if request.base else None
    preset = task.preset(base.manifest.preset if base else request.preset or "default")
    settings = base.manifest.settings if base else preset.settings
    if base and (preset.name == "large" or base.name in TASKS):  # its settings are for a long run on a large corpus
        preset = task.preset("default")
        settings = replace(settings, training=preset.settings.training)
    corpus = request.corpus or (base and base.manifest.corpus) or preset.corpus
    spec = Spec(
        task=task.name,
        preset=preset.name,
        settings=settings.for_fine_tuning(request.changes) if base else settings.changed(request.changes),
        changes=list(request.changes),
        budget=request.budget if request.budget.limits else preset.budget,
        corpus=None if request.data else task.corpus(corpus).name,
        data=[list(map(existing, files)) for files in request.data],
        weights=list(request.weights),
        valid=[list(map(existing, files)) for files in request.valid],
        columns=request.columns,
        encoding=request.encoding,
        seed=request.seed,
        device=request.device,
        threads=request.threads,
    )
    if base is None:
        return spec
    base_run = Run.find(base.name)
    return replace(
        spec,
        base=base.name if base.name in TASKS or base_run else str(base.folder),
        base_credit=base.manifest.credit,
        base_command=base_run.spec.command_for(base_run.name) if base_run else "",
    )


def _check(request: Request) -> None:
    hardware.check_device(request.device, request.threads)
    check_reading(request.columns, request.encoding, has_files=bool(request.data or request.valid))
    require(not (request.preset and request.base), "Give a preset or a model to start from, not both")
    require(not (request.corpus and request.data), "Give a corpus or your own data, not both")
    require(0 <= request.seed < 2**63, "The seed must be 0 or more, and below 2^63")
    require(request.name not in TASKS, f"{request.name} names the model that ships with seqdeck. Choose another name")
    if weights := request.weights:
        require(bool(request.data), "--weights weighs the sets of --data, and there is none")
        require(all(0 < weight <= 1000 for weight in weights), "A weight must be above 0, and at most 1,000")
        fits = len(request.data) <= len(weights) <= sum(map(len, request.data))
        require(fits, "Give --weights one number for each set of --data")


def _base(task: Task, request: Request) -> Bundle:
    base = Bundle.find(str(request.base))
    require(base.task is task, f"{base.name} is a model for {base.task.name}, not for {task.name}")
    require(request.name != request.base, "Fine-tuning makes a new run, which needs another name")
    has_data = bool(request.data or request.corpus or base.manifest.corpus)
    require(has_data, "Name what to fine-tune on, with --data or --corpus")
    return base


def news_of(run: Run) -> Iterator[list[Event]]:
    """What has happened since the last look, ten times a second, until the run's process has ended."""
    while True:
        yield run.refresh()
        if run.history.ended and not run.is_live:
            return
        time.sleep(0.02 if run.history.ended else 0.1)

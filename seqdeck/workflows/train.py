"""From what a user asks for to a run that trains, and following it to its end."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path

from seqdeck.engine import hardware
from seqdeck.engine.config import classes
from seqdeck.engine.config.families import OwnConfig, OwnLmConfig, OwnTaggerConfig, context_of
from seqdeck.engine.config.settings import Budget, Preset, Settings, Training, require
from seqdeck.engine.errors import UsageError, unknown
from seqdeck.engine.runs.events import Event
from seqdeck.engine.runs.run import Run
from seqdeck.engine.runs.spec import Spec
from seqdeck.engine.tasks import TASKS, Task, task_named
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.bundle.pulled import PRETRAINED_PRESET, pulled_names
from seqdeck.workflows.files import check_layout, check_reading, existing
from seqdeck.workflows.pull import find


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
    format: str | None = None
    family: str | None = None
    metric: str | None = None
    tensorboard: str | None = None
    budget: Budget = field(default_factory=Budget)
    changes: Sequence[str] = ()  # each KEY=VALUE
    seed: int = 0
    device: str = "auto"
    threads: int | None = None


def spec_of(request: Request) -> Spec:
    task = task_named(request.task)
    _check(request)
    base = _base(task, request) if request.base else None
    preset = _preset_of(base) if base else task.preset(request.preset or "default")
    settings = base.manifest.settings if base else preset.settings
    if base and (preset.name == "large" or base.name in TASKS):  # its settings are for a long run on a large corpus
        preset = task.preset("default")
        settings = replace(settings, training=preset.settings.training)
    family = classes.import_class(request.family) if request.family else None
    if family and not base:
        settings = _for_own_class(task, classes.short_name(family), settings)
    require_class(settings, family)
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
        layout=request.format,
        family=family,
        metric=request.metric,
        tensorboard=request.tensorboard and _folder(request.tensorboard),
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
        base_command=base_run.spec.command_for(base_run.name)
        if base_run
        else base.manifest.command
        if base.manifest.origin
        else "",
    )


def _preset_of(base: Bundle) -> Preset:
    if base.manifest.preset != PRETRAINED_PRESET:
        return base.task.preset(base.manifest.preset)
    budget = Budget(minutes=5, epochs=10)
    return Preset(name=PRETRAINED_PRESET, about="", corpus="", budget=budget, settings=base.manifest.settings)


def _check(request: Request) -> None:
    hardware.check_device(request.device, request.threads)
    check_reading(request.columns, request.encoding, has_files=bool(request.data or request.valid))
    require(not (request.preset and request.base), "Give a preset or a model to start from, not both")
    require(not (request.corpus and request.data), "Give a corpus or your own data, not both")
    require(0 <= request.seed < 2**63, "The seed must be 0 or more, and below 2^63")
    require(request.name not in TASKS, f"{request.name} names the model that ships with seqdeck. Choose another name")
    if request.metric is not None and request.metric not in (metrics := TASKS[request.task].metrics):
        raise unknown("metric", request.metric, metrics)
    check_layout(request.task, request.format, has_files=bool(request.data))
    require(request.name not in pulled_names(), f"{request.name} names a pulled model. Choose another name")
    if weights := request.weights:
        require(bool(request.data), "--weights weighs the sets of --data, and there is none")
        require(all(0 < weight <= 1000 for weight in weights), "A weight must be above 0, and at most 1,000")
        fits = len(request.data) <= len(weights) <= sum(map(len, request.data))
        require(fits, "Give --weights one number for each set of --data")


def _folder(name: str) -> str:
    path = Path(name).expanduser().absolute()
    require(path.is_dir() or not path.exists(), f"--tensorboard takes a folder, and {name} is a file")
    return str(path)


def _for_own_class(task: Task, name: str, settings: Settings) -> Settings:
    """The preset's tokens and training, around the user's model. A tagger of theirs reads one id a word."""
    arguments = classes.settings_of(name)
    if task.name == "tag":
        kept = {one.name: getattr(settings.training, one.name) for one in fields(Training)}
        model = OwnTaggerConfig(name=name, arguments=arguments)
        settings = Settings(model=model, tokens="word-ids", tokenizer={"min_count": 2}, training=Training(**kept))
    elif task.name == "continue":
        arguments = {"context": context_of(settings.model) or 128} | arguments
        settings = replace(settings, model=OwnLmConfig(name=name, arguments=arguments))
    else:
        require(settings.tokens != "spelt-words", "A class of your own reads one id a token. Choose another preset")
        settings = replace(settings, model=OwnConfig(name=name, arguments=arguments))
    for key in arguments.keys() & {*settings.tokenizer, *asdict(settings.training)}:
        raise UsageError(f"{key} is a setting of seqdeck's too. Give that argument of {name} another name.")
    return Settings.from_dict(asdict(settings))  # which drops the settings of training that it has no use for


def require_class(settings: Settings, family: str | None) -> None:
    """That `family`, if one is named, is this model's; and that a model of a user's class has had it named."""
    own = settings.model.name if isinstance(settings.model, OwnConfig) else None
    if family:
        require(classes.short_name(family) == own, f"That model is of {own or 'a family of seqdeck'}, not of {family}")
    if own:
        classes.class_named(own)


def _base(task: Task, request: Request) -> Bundle:
    base = find(str(request.base), task=task.name, to_train=True)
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

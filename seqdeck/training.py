"""Training a model, and the run that comes of it."""

import inspect
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from seqdeck.engine import hardware
from seqdeck.engine.config.classes import family_of, import_class
from seqdeck.engine.config.settings import Budget, Value
from seqdeck.engine.errors import SeqdeckError, as_our_errors, unknown
from seqdeck.engine.runs import run as folders
from seqdeck.engine.runs.events import Event, FineTuned, Noted, State, Validated
from seqdeck.engine.runs.history import History
from seqdeck.engine.tasks import metric_of, task_named
from seqdeck.engine.tasks.metrics.formatting import format_change, format_metric, metric_label
from seqdeck.engine.text.display import html_table, printable
from seqdeck.model import Model, load, name_of
from seqdeck.workflows import launch
from seqdeck.workflows.config_file import with_config
from seqdeck.workflows.export import export
from seqdeck.workflows.files import Data, as_sets
from seqdeck.workflows.records import record_of
from seqdeck.workflows.train import Request, news_of, spec_of


class Run:
    """A run in the home folder, by its name. It trains in a process of its own, which outlives this one."""

    def __init__(self, name: str) -> None:
        self._run = folders.Run.open(name)
        self.name, self.folder = name, self._run.folder

    @property
    def history(self) -> History:
        """All that has happened so far."""
        self._run.refresh()
        return self._run.history

    @property
    def state(self) -> State:
        return self.history.state

    def record(self) -> dict[str, Any]:
        """What `seqdeck runs --json` writes of it."""
        self._run.refresh()
        return record_of(self._run)

    def wait(self, *, progress: bool = False) -> Self:
        """Until it has ended. A run that failed raises its error."""
        for news in news_of(self._run):
            for line in map(self._line, news if progress else ()):
                if line:
                    print(printable(line), file=sys.stderr, flush=True)  # noqa: T201
        if (ended := self.history.ended) and ended.state == "failed":
            raise SeqdeckError(f"{self.name} failed: {ended.message}")
        return self

    def stop(self) -> Self:
        """It validates, saves and exports first."""
        if self.state == "running":
            self._run.ask_to_stop()
            self.wait()
        return self

    def resume(
        self,
        *,
        minutes: float | None = None,
        steps: int | None = None,
        epochs: int | None = None,
        family: str | type | None = None,
        device: str | None = None,
        threads: int | None = None,
        detach: bool = False,
        progress: bool = False,
    ) -> Self:
        """Go on from the last checkpoint. A length is the run's new total."""
        hardware.check_device(device or "auto", threads)
        use_family(family)
        with as_our_errors():
            budget = Budget(minutes=minutes, steps=steps, epochs=epochs)
            self._run = launch.resume(self.name, budget, device=device, threads=threads)
        return self if detach else self._attend(progress)

    def load(self, *, device: str = "auto", threads: int | None = None) -> Model:
        """Its best checkpoint so far."""
        return load(self.name, device=device, threads=threads)

    def export(
        self, folder: str | os.PathLike[str], *, precision: str = "fp32", family: str | type | None = None
    ) -> Path:
        """Write its best checkpoint as a bundle, to a new or an empty folder."""
        use_family(family)
        with as_our_errors():
            export(self._run, out := Path(folder).expanduser(), precision)
        return out

    def delete(self) -> None:
        with as_our_errors():
            self._run.delete()

    def _attend(self, progress: bool) -> Self:
        try:
            return self.wait(progress=progress)
        except KeyboardInterrupt:
            self.stop()
            raise

    def _score(self, validated: Validated) -> str:
        name = metric_of(self._run).name
        return f"{metric_label(name)} {format_metric(name, validated.metrics[name])}"

    def _line(self, event: Event) -> str:
        if isinstance(event, Validated):
            return f"step {event.step:,} · validation loss {event.loss:.3f} · {self._score(event)}"
        if isinstance(event, FineTuned):
            return " ".join(f"{format_change(one)}." for one in (event.gain, event.skill) if one)
        return event.text if isinstance(event, Noted) else ""

    def __repr__(self) -> str:
        history = self.history
        best = f", {self._score(history.best)}" if history.best else ""
        return f"<seqdeck.Run {self.name!r}: {self._run.spec.task}, {history.state} at step {history.step:,}{best}>"

    def _repr_html_(self) -> str:
        rows = [(f"{one.step:,}", f"{one.loss:.3f}", self._score(one)) for one in self.history.validations]
        return html_table(repr(self)[1:-1], [("step", "validation loss", "score"), *rows])


def runs() -> list[Run]:
    """Every run, the oldest first."""
    return [Run(run.name) for run in folders.Run.all()]


def train(
    task: str | None = None,
    *,
    config: str | os.PathLike[str] | None = None,
    data: Data | None = None,
    valid: Data | None = None,
    weights: Sequence[float] = (),
    columns: str | None = None,
    encoding: str | None = None,
    format: str | None = None,
    corpus: str | None = None,
    preset: str | None = None,
    base: str | os.PathLike[str] | Model | Run | None = None,
    family: str | type | None = None,
    metric: str | None = None,
    tensorboard: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Value] | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    name: str | None = None,
    overwrite: bool = False,
    device: str | None = None,
    threads: int | None = None,
    detach: bool = False,
    progress: bool = False,
) -> Run:
    """As `seqdeck train`, with `base` for `--from` and `settings` for `--set`."""
    flags = {key: value for key, value in locals().items() if key not in ("overwrite", "detach", "progress")}
    with as_our_errors(), requested(**flags) as (request, temporary):
        run = Run(launch.launch(spec_of(request), request.name, overwrite=overwrite, temporary=temporary).name)
    return run if detach else run._attend(progress)


@contextmanager
def requested(**flags: Any) -> Iterator[tuple[Request, list[str]]]:
    """From the keywords of `train`; and those of the request's files that last only for the block."""
    for key in flags.keys() - set(known := list(inspect.signature(train).parameters)[:-2]):
        raise unknown("keyword", key, known)
    data, valid, config = (flags.pop(key, None) for key in ("data", "valid", "config"))
    flags["budget"] = Budget(**{key: flags.pop(key, None) for key in ("minutes", "steps", "epochs")})
    flags["changes"] = [f"{key}={value}" for key, value in (flags.pop("settings", None) or {}).items()]
    flags["weights"] = list(flags.get("weights", ()))
    if (base := flags.get("base")) is not None:
        flags["base"] = base.name if isinstance(base, Run) else name_of(base)
    if flags.get("family"):
        flags["family"] = family_of(flags["family"])
    if flags.get("tensorboard"):
        flags["tensorboard"] = os.fspath(flags["tensorboard"])
    task = task_named(with_config(config, flags)["task"]).name
    with as_sets(task, data) as (train_sets, temporary), as_sets(task, valid) as (valid_sets, more):
        yield Request(**with_config(config, flags | {"data": train_sets, "valid": valid_sets})), temporary + more


def use_family(family: str | type | None) -> None:
    if family is not None:
        import_class(family_of(family))

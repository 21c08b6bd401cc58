"""Training a model, and the run that comes of it."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from seqdeck.engine import hardware
from seqdeck.engine.config.settings import Budget, Value
from seqdeck.engine.errors import SeqdeckError, as_our_errors
from seqdeck.engine.runs import run as folders
from seqdeck.engine.runs.events import Event, Noted, State, Validated
from seqdeck.engine.runs.history import History
from seqdeck.engine.tasks import metric_of, task_named
from seqdeck.engine.tasks.metrics.formatting import format_metric, metric_label
from seqdeck.engine.text.display import html_table, printable
from seqdeck.model import Model, load, name_of
from seqdeck.workflows import launch
from seqdeck.workflows.export import export
from seqdeck.workflows.files import Data, as_sets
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
        device: str | None = None,
        threads: int | None = None,
        detach: bool = False,
        progress: bool = False,
    ) -> Self:
        """Go on from the last checkpoint. A length is the run's new total."""
        hardware.check_device(device or "auto", threads)
        with as_our_errors():
            budget = Budget(minutes=minutes, steps=steps, epochs=epochs)
            self._run = launch.resume(self.name, budget, device=device, threads=threads)
        return self if detach else self._attend(progress)

    def load(self, *, device: str = "auto", threads: int | None = None) -> Model:
        """Its best checkpoint so far."""
        return load(self.name, device=device, threads=threads)

    def export(self, folder: str | os.PathLike[str], *, precision: str = "fp32") -> Path:
        """Write its best checkpoint as a bundle, to a new or an empty folder."""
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
    task: str,
    *,
    data: Data | None = None,
    valid: Data | None = None,
    weights: Sequence[float] = (),
    columns: str | None = None,
    encoding: str | None = None,
    corpus: str | None = None,
    preset: str | None = None,
    base: str | os.PathLike[str] | Model | Run | None = None,
    settings: Mapping[str, Value] | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    epochs: int | None = None,
    seed: int = 0,
    name: str | None = None,
    overwrite: bool = False,
    device: str = "auto",
    threads: int | None = None,
    detach: bool = False,
    progress: bool = False,
) -> Run:
    """As `seqdeck train`, with `base` for `--from` and `settings` for `--set`."""
    request = Request(
        task=task_named(task).name,
        name=name,
        preset=preset,
        base=None if base is None else base.name if isinstance(base, Run) else name_of(base),
        corpus=corpus,
        weights=weights,
        columns=columns,
        encoding=encoding,
        budget=Budget(minutes=minutes, steps=steps, epochs=epochs),
        changes=[f"{key}={value}" for key, value in (settings or {}).items()],
        seed=seed,
        device=device,
        threads=threads,
    )
    with as_our_errors(), as_sets(task, data) as (train_sets, temporary), as_sets(task, valid) as (valid_sets, more):
        spec = spec_of(replace(request, data=train_sets, valid=valid_sets))
        run = Run(launch.launch(spec, name, overwrite=overwrite, temporary=temporary + more).name)
    return run if detach else run._attend(progress)

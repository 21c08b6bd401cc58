"""Several runs' curves in one plot, beside the settings in which they differ."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import chain

from rich.console import Group, RenderableType
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.timer import Timer
from textual.widgets import Static

from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.runs.run import Run
from seqdeck.engine.tasks import metric_of
from seqdeck.engine.tasks.metrics.formatting import is_share, metric_label
from seqdeck.tui.app.background import in_background
from seqdeck.tui.app.curves import Curves, series
from seqdeck.tui.app.plot import Plot
from seqdeck.tui.terminal.styled import table, text

MARKS = (("●", "cyan"), ("■", "yellow"), ("▲", "green"), ("◆", "magenta"), ("×", "red"), ("+", "blue"))
_CHOICES = {"axis": ("step", "seconds"), "figure": ("validation loss", "score", "training loss"), "log": (False, True)}
_SETTLE = 0.25  # seconds for which the cursor rests on a run before its history is read


def differences(runs: Sequence[Run]) -> RenderableType:
    settings = [
        {
            "task": spec.task,
            "preset": spec.preset,
            "data": spec.corpus or " ".join(chain(*spec.data)),
            "from": spec.base,
        }
        | {"length": str(spec.budget), "seed": spec.seed, **spec.settings.flat()}
        for spec in (run.spec for run in runs)
    ]
    keys = [key for key in {key: 0 for one in settings for key in one} if len({one.get(key) for one in settings}) > 1]
    if len(runs) == 1:
        return Group(text(runs[0].spec.command), "", text("Space picks runs to compare.", "dim"))
    if not keys:
        return text("These runs have the same settings.", "dim")
    listing = table("differs", *(mark for mark, _ in MARKS[: len(runs)]))
    listing.padding = (0, 1, 0, 0)
    for column in listing.columns:
        column.overflow = "fold"
    for key in keys:
        listing.add_row(text(key, "dim"), *(text("-" if one.get(key) is None else str(one[key])) for one in settings))
    return listing


def _readable(runs: Sequence[Run]) -> dict[str, Run]:
    readable = {}
    for run in runs:
        with suppress(SeqdeckError, OSError):  # deleted meanwhile
            run.refresh()
            run.spec  # noqa: B018 (read here, where a failure is caught)
            readable[run.name] = run
    return readable


class Overlay(Horizontal):
    def __init__(self) -> None:
        super().__init__()
        self._wanted: list[str] = []
        self._runs: dict[str, Run] = {}
        self._at = dict.fromkeys(_CHOICES, 0)
        self._timer: Timer | None = None
        self._reading = False

    def compose(self) -> ComposeResult:
        yield Curves()
        with VerticalScroll():
            yield Static(id="differences")

    def want(self, names: Sequence[str]) -> None:
        self._wanted = list(names)
        if self._timer:
            self._timer.stop()
        self._timer = self.set_timer(_SETTLE, self._begin)

    def _begin(self) -> None:
        if self._reading:
            self.want(self._wanted)
        else:
            self._reading = True
            runs = [self._runs.get(name) or Run(name) for name in self._wanted]
            in_background(self, partial(_readable, runs), self._have_read)

    def _have_read(self, runs: dict[str, Run]) -> None:
        self._runs, self._reading = runs, False
        self._draw()

    def flip(self, what: str) -> None:
        self._at[what] = (self._at[what] + 1) % len(_CHOICES[what])
        if not self._reading:  # or it is drawn when the reading ends
            self._draw()

    def _draw(self) -> None:
        axis, figure, log = (_CHOICES[what][at] for what, at in self._at.items())
        runs, lines = list(self._runs.values()), []
        metrics = [metric_of(run).name for run in runs]
        for run, metric, (mark, colour) in zip(runs, metrics, MARKS, strict=False):
            events = run.history.steps if figure == "training loss" else run.history.validations
            lines.append(series(run.name, events, str(axis), metric if figure == "score" else "loss", colour, mark))
        title = ", ".join(dict.fromkeys(map(metric_label, metrics))) if figure == "score" else figure
        share = figure == "score" and all(map(is_share, metrics))
        self.query_one(Curves).draw(Plot(f"{title} by {axis}", lines, str(axis), log=bool(log), share=share))
        self.query_one("#differences", Static).update(
            differences(runs) if runs else text("No run matches. Esc shows all.", "dim")
        )

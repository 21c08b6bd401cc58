"""Stepping through a run's validations, to see an answer and its attention take shape."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Footer, Static

from seqdeck.engine.probing.figures import Selection, figure
from seqdeck.engine.probing.learning import followed
from seqdeck.engine.probing.result import Probe
from seqdeck.engine.runs.run import Run
from seqdeck.tui.app.background import after_layout, in_background
from seqdeck.tui.terminal.styled import text
from seqdeck.tui.views.heatmap import HeatMap, legend


class LearningScreen(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right", "step(1)", "Validation", key_display="←→"),
        Binding("left", "step(-1)", show=False),
        Binding("home", "step(-9999)", show=False),
        Binding("end", "step(9999)", show=False),
        Binding("down", "input(1)", "Input", key_display="↑↓"),
        Binding("up", "input(-1)", show=False),
        Binding("pagedown", "page(1)", "Scroll", key_display="pgup pgdn"),
        Binding("pageup", "page(-1)", show=False),
        Binding("escape,a", "close", "Close", key_display="esc"),
    ]

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run = Run(run.name)  # its own, since the monitor reads the other in another thread
        self._probes: Sequence[Probe] = ()
        self._input = self._at = self._row = 0
        self._column: int | None = None
        self._reading = False

    def compose(self) -> ComposeResult:
        with Vertical():
            for name in ("steps", "input", "output"):
                yield Static(id=name, classes="line")
            yield Static(text("Reading…", "dim"), id="map")
            yield Static(id="legend")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self._timer = self.set_interval(2, self._read)
        self._read()

    def on_resize(self) -> None:
        after_layout(self, self._draw)

    def _read(self) -> None:
        if not self._reading:
            self._reading = True
            in_background(self, partial(followed, self._run), self._have_read, self._have_read)

    def _have_read(self, found: Sequence[Probe] | Exception) -> None:
        self._reading = False
        if self._run.history.ended:
            self._timer.pause()
        if isinstance(found, Exception):
            self._probes = ()
            self._set("map", text(str(found), "dim"))
        else:
            self._probes = found
            self._draw()

    def _set(self, name: str, content: Text | HeatMap) -> None:
        self.query_one(f"#{name}", Static).update(content)

    def _draw(self) -> None:
        if not self._probes:
            return
        self._input %= len(self._probes)
        probe = self._probes[self._input]
        validations = probe.details["validations"]
        self._at = max(0, min(self._at, len(validations) - 1))
        shown = figure(probe, Selection(validation=self._at))
        self.query_one(Vertical).border_title = text(f"{self._run.name} · {shown.title}")
        self._set("steps", self._slider(len(validations)))
        count = f"input {self._input + 1}/{len(self._probes)} "
        self._set("input", text(count, "dim") + text(probe.input, "bold"))
        self._set("output", text("answer ".rjust(len(count)), "dim") + text(validations[self._at]["output"], "cyan"))
        self._set("legend", legend(shown.scale) if shown.grids else Text())
        if not shown.grids:
            self._set("map", text("This model has no attention to show.", "dim"))
            return
        [grid] = shown.grids
        self._row = max(0, min(self._row, len(grid.rows) - 1))
        column = int(grid.values[self._row].argmax()) if self._column is None else self._column
        cursor = self._row, min(column, len(grid.columns) - 1)
        self._set("map", HeatMap(grid, shown.scale, cursor, max(2, self.query_one("#map").size.height)))

    def _slider(self, count: int) -> Text:
        gap = "─" * max(0, min(3, (self.size.width - 22) // count - 1))
        stops = (
            Text(("●" if at == self._at else "○") + gap * (at < count - 1), Style(meta={"at": at}))
            for at in range(count)
        )
        return Text.assemble((f"validation {self._at + 1:>{len(str(count))}}/{count} ", "dim"), *stops)

    def on_click(self, event: events.Click) -> None:
        meta = event.style.meta
        self._at, self._row = meta.get("at", self._at), meta.get("row", self._row)
        self._column = meta.get("column")
        self._draw()

    def on_mouse_scroll_down(self) -> None:
        self.action_step(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_step(-1)

    def action_step(self, by: int) -> None:
        self._at += by
        self._draw()

    def action_input(self, by: int) -> None:
        self._input, self._row, self._column = self._input + by, 0, None
        self._draw()

    def action_page(self, pages: int) -> None:
        self._row, self._column = self._row + pages * max(1, self.query_one("#map").size.height - 1), None
        self._draw()

    def action_close(self) -> None:
        if self.is_active:
            self.dismiss()

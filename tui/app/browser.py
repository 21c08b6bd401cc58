"""All the runs: a table to sort, filter and pick from, over the picked runs' curves."""

from collections.abc import Callable
from typing import Any, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widgets import DataTable, Input, Static

from seqdeck.engine.runs.run import Run
from seqdeck.tui.app import run_actions
from seqdeck.tui.app.background import complain, in_background
from seqdeck.tui.app.dialogs import steady
from seqdeck.tui.app.messages import Converse, OpenRun
from seqdeck.tui.app.overlay import MARKS, Overlay
from seqdeck.tui.app.page import Page
from seqdeck.tui.terminal.styled import text
from seqdeck.tui.views import run_list

_EMPTY = "There are no runs yet.\n\nPress F3 to train a model; the first takes 20 seconds."
_KEYS = "v another curve · a by step or by time · l log scale · ⏎ open in Train"


def _cell(content: str) -> Text:
    """The table's own padding is two columns or none, and two do not fit in a narrow window."""
    return text(f"{content} ")


class Browser(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "pick", "Pick", key_display="␣", tooltip="Add the run to the plot, or take it off"),
        Binding("c", "chat", "Chat", tooltip="Question the run"),
        Binding("e", "act('evaluate')", "Eval", tooltip="Score it on the test part"),
        Binding("r", "act('resume')", "Resume", tooltip="Go on with it"),
        Binding("x", "act('export')", "Export", tooltip="Make it a bundle"),
        Binding("d", "delete", "Delete", tooltip="Delete the picked runs, or this one, after a confirmation"),
        Binding("s", "sort", "Sort", tooltip="Sort by the next column"),
        Binding("S", "reverse", "Reverse", show=False, tooltip="Reverse the order"),
        Binding("slash", "filter", "Filter", tooltip="Show the runs that have all of some words"),
        Binding("w", "watch", "Watch", show=False, key_display="⏎ w", tooltip="Open it in Train"),
        Binding("a", "flip('axis')", "Axis", show=False, tooltip="Plot by step or by time"),
        Binding("v", "flip('figure')", "Plot", show=False, tooltip="Plot validation loss, the score or training loss"),
        Binding("l", "flip('log')", "Log", show=False, tooltip="A log scale"),
        Binding("escape", "unfilter", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._listing = run_list.Listing()
        self._runs: dict[str, Run] = {}
        self._rows: list[list[str]] = []
        self._picked: list[str] = []
        self._order, self._descending, self._reading = "started", True, False
        self._table: DataTable[Any] = DataTable(cursor_type="row", cell_padding=0)
        self._filter = steady(Input(placeholder="words to find, such as: translate finished", compact=True))
        self._overlay = Overlay()

    def compose(self) -> ComposeResult:
        yield Static(_EMPTY, classes="empty")
        yield self._filter
        yield self._table
        yield self._overlay
        yield Static(text(_KEYS, "dim"), classes="line")

    def on_mount(self) -> None:
        self._filter.display = self.query_one(".empty").display = False
        self._timer = self.set_interval(2, self._poll, pause=True)

    def enter(self) -> None:
        self._focus_table()
        self._poll()

    def _focus_table(self) -> None:
        self.query_ancestor(Page).take_focus(self._table)

    def on_resize(self) -> None:
        self._table.cell_padding = int(self.size.width >= 110)

    def on_hide(self) -> None:
        self._timer.pause()

    def _poll(self) -> None:
        if not self._reading:
            self._reading = True
            in_background(self, lambda: self._listing.refresh()[0], self._have_read, self._cannot_read)

    def _cannot_read(self, error: Exception) -> None:
        self._reading = False
        complain(self, error)

    def _have_read(self, runs: list[Run]) -> None:
        self._reading, self._runs = False, {run.name: run for run in runs}
        self._picked = [name for name in self._picked if name in self._runs]
        training = any(not run.history.ended for run in runs)
        self._timer.resume() if training and self.is_on_screen else self._timer.pause()
        self.set_class(not runs, "none")
        self.query_one(".empty").display = not runs
        if runs and not self.has_focus_within:
            self._focus_table()
        self._fill()

    @property
    def _current(self) -> Run | None:
        return self._runs.get(self._rows[self._table.cursor_row][1]) if self._rows else None

    def _fill(self, *, anew: bool = False) -> None:
        words, current = self._filter.value.lower().split(), self._current
        runs = sorted(self._runs.values(), key=run_list.ORDERS[self._order], reverse=self._descending)
        marks = dict(zip(self._picked, MARKS, strict=False))
        rows = [[marks.get(run.name, (" ",))[0] + side, *run_list.cells(run)] for side, run in run_list.grouped(runs)]
        rows = [row for row in rows if all(word in " ".join(row).lower() for word in words)]
        cursor = next((at for at, row in enumerate(rows) if current and row[1] == current.name), 0)
        for at, row in enumerate(rows):
            row[0] = ("▸" if at == cursor else " ") + row[0]
        if not anew and rows and [row[1] for row in rows] == [row[1] for row in self._rows]:
            for position, (old, new) in enumerate(zip(self._rows, rows, strict=True)):
                for column in (column for column in range(len(new)) if old[column] != new[column]):
                    self._table.update_cell_at((position, column), _cell(new[column]), update_width=True)  # type: ignore[arg-type]
        else:
            arrow = " ▾" if self._descending else " ▴"
            self._table.clear(columns=True)
            self._table.add_columns("", *(_cell(name + arrow * (name == self._order)) for name in run_list.ORDERS))
            self._table.add_rows([map(_cell, row) for row in rows])
            self._table.move_cursor(row=cursor)
        self._rows = rows
        self._plot()

    def _plot(self) -> None:
        current = self._current
        self._overlay.want(self._picked or ([current.name] if current else []))

    def on_data_table_row_highlighted(self) -> None:
        for position, row in enumerate(self._rows):
            if row[0][0] != (mark := "▸" if position == self._table.cursor_row else " "):
                row[0] = mark + row[0][1:]
                self._table.update_cell_at((position, 0), _cell(row[0]))  # type: ignore[arg-type]
        self._plot()

    def on_data_table_row_selected(self) -> None:
        self.action_watch()

    def on_data_table_header_selected(self, event: DataTable.HeaderSelected) -> None:
        order = list(run_list.ORDERS)[max(0, event.column_index - 1)]
        self._order, self._descending = order, order == self._order and not self._descending
        self._fill(anew=True)

    def on_input_changed(self) -> None:
        self._fill()

    def on_input_submitted(self) -> None:
        self._table.focus()

    def action_filter(self) -> None:
        self._filter.display = True
        self._filter.focus()

    def action_unfilter(self) -> None:
        self._filter.value, self._filter.display = "", False
        self._table.focus()

    def action_sort(self) -> None:
        orders = list(run_list.ORDERS)
        self._order = orders[(orders.index(self._order) + 1) % len(orders)]
        self._descending = self._order in ("steps", "time", "best", "started")
        self._fill(anew=True)

    def action_reverse(self) -> None:
        self._descending = not self._descending
        self._fill(anew=True)

    def action_flip(self, what: str) -> None:
        self._overlay.flip(what)

    def action_pick(self) -> None:
        if (run := self._current) is None:
            return
        if run.name in self._picked:
            self._picked.remove(run.name)
        elif len(self._picked) < len(MARKS):
            self._picked.append(run.name)
        else:
            complain(self, f"Up to {len(MARKS)} runs fit in a plot. Space takes one off.")
        self._fill()

    def _with_current(self, action: Callable[[Run], object]) -> None:
        if run := self._current:
            action(run)

    def action_chat(self) -> None:
        self._with_current(lambda run: self.post_message(Converse(f"/model {run.name}")))

    def action_watch(self) -> None:
        self._with_current(lambda run: self.post_message(OpenRun(run)))

    def action_act(self, what: str) -> None:
        actions = {
            "evaluate": run_actions.evaluate_run,
            "resume": run_actions.resume_run,
            "export": run_actions.export_run,
        }
        self._with_current(lambda run: actions[what](self, run))

    def action_delete(self) -> None:
        if self._picked:
            run_actions.delete_runs(self, [self._runs[name] for name in self._picked], self._poll)
        elif run := self._current:
            run_actions.delete_runs(self, [run], self._poll)

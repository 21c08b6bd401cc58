"""The Train tab: a form that starts a run, or the run as it learns."""

from collections.abc import Sequence

from textual.binding import BindingType

from seqdeck.engine.runs.run import Run
from seqdeck.tui.app.choice import Choice
from seqdeck.tui.app.form import TrainForm
from seqdeck.tui.app.page import Page


class TrainTab(Page):
    wanted: str | None = None  # the run to show when the tab is next entered

    def keys(self) -> Sequence[BindingType]:
        from seqdeck.tui.app.monitor import Monitor

        return [*TrainForm.BINDINGS, *Monitor.BINDINGS]

    async def enter(self) -> None:
        from seqdeck.tui.app.monitor import Monitor  # not needed for the first frame

        if not self.children:
            self.wanted = self.wanted or next((run.name for run in reversed(Run.all()) if run.is_live), None)
            await self.mount(TrainForm())
        if self.wanted:
            name, self.wanted = self.wanted, None
            async with self.batch():
                await self._remove_monitor()
                self.query_one(TrainForm).display = False  # only hidden, so that it keeps its values
                await self.mount(Monitor(Run(name)))
        if monitors := self.query(Monitor):
            self.take_focus(monitors.first())
        elif not self.has_focus_within:
            self.take_focus(self.query(Choice).first())

    async def on_monitor_closed(self) -> None:
        async with self.batch():
            await self._remove_monitor()
            self.query_one(TrainForm).display = True
        await self.enter()

    async def _remove_monitor(self) -> None:
        if self.has_focus_within:
            self.screen.set_focus(None)  # or a key could act on a widget that is half gone
        await self.remove_children("Monitor")

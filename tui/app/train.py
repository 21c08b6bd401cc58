"""The Train tab: a form that starts a run, or the run as it learns."""

from collections.abc import Sequence

from textual.binding import BindingType
from textual.widget import Widget

from engine.runs import Run
from tui.app.form import TrainForm
from tui.app.page import Page


class TrainTab(Page):
    wanted: str | None = None  # the run to show when the tab is next entered

    def keys(self) -> Sequence[BindingType]:
        from tui.app.monitor import Monitor

        return [*TrainForm.BINDINGS, *Monitor.BINDINGS]

    async def enter(self) -> None:
        from tui.app.monitor import Monitor  # with the plotting library

        if not (self.children or self.wanted):
            self.wanted = next((run.name for run in reversed(Run.all()) if run.is_live), None)
        if self.wanted:
            name, self.wanted = self.wanted, None
            await self._show(Monitor(Run(name)))
        elif self.children:
            self._focus(self.children[0])
        else:
            await self._show(TrainForm())

    async def on_monitor_closed(self) -> None:
        await self._show(TrainForm())

    async def _show(self, content: Widget) -> None:
        async with self.batch():
            await self.remove_children()
            await self.mount(content)
        self._focus(content)

    def _focus(self, content: Widget) -> None:
        if self.display:
            (content if content.can_focus else content.query("Select").first()).focus()

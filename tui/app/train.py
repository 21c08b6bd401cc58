"""The Train tab: a form that starts a run, or the run as it learns."""

from textual.widget import Widget

from engine.runs import Run
from tui.app.form import TrainForm
from tui.app.monitor import Monitor
from tui.app.page import Page


class TrainTab(Page):
    """Its content is made when it is first shown, so the app's first frame does not wait for it."""

    async def enter(self) -> None:
        if self.children:
            self._focus(self.children[0])
        elif live := next((run for run in reversed(Run.all()) if run.is_live), None):
            await self.monitor(live)
        else:
            await self._show(TrainForm())

    async def monitor(self, run: Run) -> None:
        await self._show(Monitor(Run(run.name)))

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

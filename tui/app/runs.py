"""The Runs tab."""

from collections.abc import Sequence

from textual.binding import BindingType

from seqdeck.tui.app.page import Page


class RunsTab(Page):
    def keys(self) -> Sequence[BindingType]:
        from seqdeck.tui.app.browser import Browser

        return Browser.BINDINGS

    async def enter(self) -> None:
        from seqdeck.tui.app.browser import Browser  # not needed for the first frame

        if not self.children:
            await self.mount(Browser())
        self.query_one(Browser).enter()

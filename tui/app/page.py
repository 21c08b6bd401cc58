"""What the tabs have in common."""

from textual.widgets import TabPane


class Page(TabPane):
    async def enter(self) -> None:
        """Called when the tab comes to the front: bring it up to date, and put the focus where the work is."""

"""What the tabs have in common."""

from collections.abc import Sequence

from textual.binding import BindingType
from textual.widgets import TabPane


class Page(TabPane):
    """A tab makes its widgets when it is first entered, so that the app's first frame does not wait for them."""

    async def enter(self) -> None:
        """Called when the tab comes to the front: bring it up to date, and put the focus where the work is."""

    def keys(self) -> Sequence[BindingType]:
        """For the help."""
        return self.BINDINGS

"""What the tabs have in common."""

from collections.abc import Sequence

from textual import events
from textual.binding import BindingType
from textual.widget import Widget
from textual.widgets import TabPane


class Page(TabPane):
    """A tab makes its widgets when it is first entered, so that the app's first frame does not wait for them."""

    async def enter(self) -> None:
        """Called when the tab comes to the front: bring it up to date, and put the focus where the work is."""

    async def enter_if_in_front(self) -> None:
        if self.display:
            await self.enter()

    def _on_descendant_focus(self, event: events.DescendantFocus) -> None:
        """Textual would bring the tab to the front, undoing a key for another tab that came just after."""
        event.prevent_default()

    def take_focus(self, widget: Widget) -> None:
        """At once, and only if the tab is still in front."""
        if self.display:
            self.screen.set_focus(widget)

    def keys(self) -> Sequence[BindingType]:
        """For the help."""
        return self.BINDINGS

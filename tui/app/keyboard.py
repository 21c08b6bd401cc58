"""Keys act in the order in which they were typed, however fast they come."""

import asyncio
from contextlib import suppress

from textual import events
from textual.app import App
from textual.dom import DOMNode

# The longest chain: a key climbs to its binding, which posts a message, which changes the tab, which moves the focus.
_ROUNDS = 4
_PATIENCE = 2  # seconds; a widget that is removed meanwhile never answers


class OrderedKeysApp(App[None]):
    """Holds each key back until the one before it has had its effect.

    Textual hands a key at once to the widget that has the focus, though an earlier key may be about to move the focus.
    Over SSH keys come in packets, so what was typed after a key that opens a tab or a menu would go astray.
    """

    def __init__(self, *, ansi_color: bool | None) -> None:
        super().__init__(ansi_color=ansi_color)
        self.held_keys: asyncio.Queue[events.Event] = asyncio.Queue()
        self._released: events.Event | None = None

    def in_front(self) -> DOMNode:
        """The widget that is busy moving the focus while nothing has it."""
        return self.screen

    def on_mount(self) -> None:
        self.run_worker(self._release_keys())

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded and event is not self._released:
            self.held_keys.put_nowait(event)
        else:
            await super().on_event(event)

    async def _release_keys(self) -> None:
        while True:
            self._released = event = await self.held_keys.get()
            is_text = self._is_text(event)
            self.post_message(event)
            await _caught_up(self)
            for _ in range(0 if is_text else _ROUNDS):
                if self.screen_stack:
                    for node in (self.focused or self.in_front()).ancestors_with_self:
                        await _caught_up(node)
            self.held_keys.task_done()

    def _is_text(self, event: events.Event) -> bool:
        """A letter typed into a box moves nothing, so the next key need not wait."""
        if not (isinstance(event, events.Key) and event.is_printable and self.screen_stack and self.focused):
            return False
        return self.focused.check_consume_key(event.key, event.character)


async def _caught_up(node: DOMNode) -> None:
    """Wait until the node has handled the messages that it has now."""
    done = asyncio.Event()
    if node.call_later(done.set):
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE):
                await done.wait()

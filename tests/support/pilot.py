"""The app under Textual's Pilot, read as the text on its screen."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual.events import Key
from textual.keys import _character_to_key

from seqdeck.tui.app.app import Seqdeck
from seqdeck.tui.chat.conversation import Conversation

_NAMED = {"space": " ", "slash": "/"}


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def press(self, *keys):
        """The keys come in one packet, as they may over SSH."""
        for key in keys:
            self.app.post_message(Key(_character_to_key(key), key) if len(key) == 1 else Key(key, _NAMED.get(key)))
        await self.pilot.pause(0)
        handled = asyncio.create_task(self.app.held_keys.join())
        while not handled.done() and self.app.return_code is None:  # an app that has crashed takes no more keys
            await asyncio.wait([handled], timeout=0.1)
        handled.cancel()
        await self.pilot.pause(0)

    @property
    def text(self):
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    async def see(self, *texts, gone=None, patience=60):
        deadline = time.monotonic() + patience
        while not all(text in self.text for text in texts) or (gone and gone in self.text):
            assert self.app.return_code is None, "the app has ended"
            assert time.monotonic() < deadline, f"{texts} never showed, or {gone!r} never went:\n{self.text}"
            await self.pilot.pause(0.03)
        return self.text

    async def click(self, text):
        row, line = next((row, line) for row, line in enumerate((await self.see(text)).splitlines()) if text in line)
        await self.pilot.click(offset=(line.index(text), row))
        await self.pilot.pause(0)

    async def enter(self, line, *seen):
        self.app.chat.prompt.fill(line)
        await self.press("enter")
        while self.app.chat.busy:
            await self.pilot.pause(0.01)
        return await self.see(*seen)


@asynccontextmanager
async def using(size=(80, 24)):
    async with Seqdeck(Conversation(device="cpu", threads=1)).run_test(size=size, notifications=True) as pilot:
        user = User(pilot)
        await user.see("CPU")
        yield user

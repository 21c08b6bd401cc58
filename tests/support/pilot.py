"""The app under Textual's Pilot, read as the text on its screen."""

import time
from contextlib import asynccontextmanager

from tui.app.app import Seqdeck
from tui.chat.conversation import Conversation


class User:
    def __init__(self, pilot):
        self.pilot, self.app, self.press = pilot, pilot.app, pilot.press

    @property
    def text(self):
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    async def see(self, *texts, gone=None, patience=60):
        deadline = time.monotonic() + patience
        while not all(text in self.text for text in texts) or (gone and gone in self.text):
            assert time.monotonic() < deadline, f"{texts} never showed, or {gone!r} never went:\n{self.text}"
            await self.pilot.pause(0.03)
        return self.text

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

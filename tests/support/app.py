"""Drives the real app through Textual's pilot, and reads what is on its screen."""

import asyncio
from contextlib import asynccontextmanager

from textual import events

from tui.app.app import NinefoldApp
from tui.app.session.screen import SessionScreen


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def settle(self):
        """Wait until nothing is running, twice over, since one job often starts another."""
        async with asyncio.timeout(60):
            quiet = 0
            while quiet < 2:
                await self.pilot.pause(0.01)
                quiet = 0 if self.app.busy else quiet + 1

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def burst(self, *keys):
        """All in one read, as over a slow connection."""
        for key in keys:
            self.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await self.settle()

    async def type(self, text):
        await self.pilot.press(*text)
        await self.settle()

    async def click(self, text, times=1):
        """On the first place where `text` shows."""
        y, line = next((y, line) for y, line in enumerate(self.screen.split("\n")) if text in line)
        await self.pilot.click(offset=(line.index(text) + 1, y), times=times)
        await self.settle()

    async def sees(self, text):
        async with asyncio.timeout(20):
            while text not in self.screen:
                await self.pilot.pause(0.02)

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def toasts(self):
        return "\n".join(notification.message for notification in self.app._notifications)


@asynccontextmanager
async def running(workspace, path=None, size=(140, 44)):
    app = NinefoldApp(workspace, SessionScreen(path.resolve()) if path else None)
    async with app.run_test(size=size, notifications=True) as pilot:
        user = User(pilot)
        await user.settle()
        yield user

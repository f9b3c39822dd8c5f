"""Keys can arrive faster than they are handled. Each must still meet the screen that the one before it left."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from textual import events
from textual.app import App
from textual.widget import Widget

from tui.app.page import Page

PATIENCE = 0.5  # Seconds. A widget that is being removed never answers.
REPAINT = 0.03  # Seconds that a key has to itself.


class OrderlyApp(App[str]):
    _painted_by = 0.0

    def give_way(self) -> None:
        """For a busy thread to call often. Python runs one thread at a time, and a key comes first."""
        while (rest := self._painted_by - time.monotonic()) > 0:
            time.sleep(rest)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self._painted_by = time.monotonic() + REPAINT
            await self._catch_up()
            # Textual would run a binding only once the key has bubbled back here, behind the keys that follow it.
            typing = self.focused and self.focused.check_consume_key("a", "a")
            if isinstance(event, events.Key) and not typing:
                self.app_focus = True
                if await self._check_bindings(event.key, priority=True) or await self._check_bindings(event.key):
                    return
        await super().on_event(event)

    async def _catch_up(self) -> None:
        seen: tuple[Any, ...] = ()
        while seen != (seen := (self.screen, self.focused)):
            for node in (self.focused or self.screen).ancestors_with_self:
                if isinstance(node, Widget):
                    await _emptied(node)
        while isinstance(self.screen, Page) and self.screen.holds_keys:
            await asyncio.sleep(0.01)


async def _emptied(widget: Widget) -> None:
    reached = asyncio.Event()
    if widget.call_later(reached.set):
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE):
                await reached.wait()

"""Shows text of any length. It lays out a few milliseconds' worth at a time, so it never holds up a key."""

import time
from collections.abc import Iterator
from functools import partial

from textual.binding import Binding
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from tui.app.spans import Line, strip_of
from tui.app.widgets.lines import Draw

SLICE_SECONDS = 0.006


class TextView(ScrollView, can_focus=True):
    BINDINGS = [
        Binding("k", "scroll_up", show=False),
        Binding("j", "scroll_down", show=False),
        Binding("g", "scroll_home", show=False),
        Binding("G", "scroll_end", show=False),
        Binding("ctrl+u", "page_up", show=False),
        Binding("ctrl+d,space", "page_down", show=False),
    ]
    DEFAULT_CSS = "TextView { scrollbar-gutter: stable; }"

    def __init__(self, draw: Draw = lambda width: (), id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._draw = draw
        self._lines: list[Line] = []
        self._rest: Iterator[Line] = iter(())
        self._width = 0
        self._sought = ""

    def show(self, draw: Draw, sought: str = "") -> None:
        """It scrolls to the first line with `sought` in it, and marks each one."""
        self._draw, self._sought = draw, sought.casefold()
        self.scroll_to(y=0, animate=False, immediate=True)
        self._start()

    def on_resize(self) -> None:
        if self.scrollable_content_region.width != self._width:
            self._start()

    def render_line(self, y: int) -> Strip:
        index = self.scroll_offset.y + y
        line = self._lines[index] if index < len(self._lines) else ()
        found = self._holds(line)
        return strip_of(self, [("▸" if found else " ", "warn"), *line], self._width, "on linked" * found)

    def _holds(self, line: Line) -> bool:
        return bool(self._sought) and self._sought in "".join(text for text, _ in line).casefold()

    def _start(self) -> None:
        self._width, self._lines = self.scrollable_content_region.width, []
        self._rest = iter(self._draw(self._width - 1) if self._width else ())
        self._lay_out(self._rest, seeking=bool(self._sought), most=self.size.height + 1)

    def _lay_out(self, rest: Iterator[Line], seeking: bool, most: int = 10**9) -> None:
        if rest is not self._rest:
            return
        deadline = time.monotonic() + SLICE_SECONDS
        for count, line in enumerate(rest):
            self._lines.append(line)
            if seeking and self._holds(line):
                seeking = False
                self.set_timer(0.1, partial(self.scroll_to, y=len(self._lines) - 3, animate=False))
            # The first slice fills the pane; the rest waits in case the cursor moves on.
            if count >= most or (time.monotonic() > deadline and count >= self.size.height):
                self.set_timer(0.05 if count >= most else 0.002, partial(self._lay_out, rest, seeking))
                break
        self.virtual_size = Size(1, len(self._lines))
        self.refresh()

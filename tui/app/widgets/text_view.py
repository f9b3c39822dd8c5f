"""Shows text of any length. It lays out a few milliseconds' worth at a time, so it never holds up a key."""

import time
from collections.abc import Iterator
from functools import partial
from itertools import islice

from textual.binding import Binding
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from tui.app.spans import Line, strip_of
from tui.app.widgets.lines import Draw

SLICE_SECONDS = 0.006
REST_SECONDS = 0.12
RESIZE_SECONDS = 0.5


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
        # This fills the pane. The rest, and the scroll bar, wait in case the cursor moves on.
        self._lines += islice(self._rest, self.size.height)
        seeking = bool(self._sought) and not any(map(self._holds, self._lines))
        self.set_timer(REST_SECONDS, partial(self._lay_out, self._rest, seeking))
        self.refresh()

    def _lay_out(self, rest: Iterator[Line], seeking: bool, sized: float = 0) -> None:
        """`sized` is when the scroll bar was last set, which makes Textual arrange the whole screen."""
        if rest is not self._rest:
            return
        deadline, ended = time.monotonic() + SLICE_SECONDS, True
        for line in rest:
            self._lines.append(line)
            if seeking and self._holds(line):
                seeking, sized = False, 0
                self.call_after_refresh(self.scroll_to, y=len(self._lines) - 3, animate=False)
            if time.monotonic() > deadline:
                ended = False
                break
        if ended or deadline - sized > RESIZE_SECONDS:
            self.virtual_size, sized = Size(1, len(self._lines)), deadline
        if not ended:
            self.set_timer(0.002, partial(self._lay_out, rest, seeking, sized))

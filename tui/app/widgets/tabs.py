"""A row of tabs over panes, of which one shows at a time."""

from collections.abc import Sequence
from dataclasses import replace

from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from tui.app.keys import key
from tui.app.spans import Span, strip_of, width_of

TAB_KEYS = [
    replace(key(str(n), f"tab({n - 1})", f"tab {n}", f"Show tab {n}", show=False), id=f"tab_{n}") for n in (1, 2, 3)
]


class TabRow(Widget):
    DEFAULT_CSS = "TabRow { height: 1; }"

    class Switched(Message):
        pass

    def __init__(self, panes: dict[str, Widget]) -> None:
        super().__init__()
        self.panes, self.names = list(panes.values()), list(panes)
        self.active = 0
        self.counts: dict[int, int] = {}
        for pane in self.panes[1:]:
            pane.display = False

    def switch(self, index: int) -> None:
        self.active = index % len(self.panes)
        for pane in self.panes:
            pane.display = pane is self.panes[self.active]
        chosen = self.panes[self.active]
        self.screen.set_focus(next((w for w in [chosen, *chosen.query("*")] if w.can_focus), None))
        self.refresh()
        self.post_message(self.Switched())

    def count(self, index: int, count: int) -> None:
        self.counts[index] = count
        self.refresh()

    def render_line(self, y: int) -> Strip:
        return strip_of(self, [span for tab in self._tabs() for span in tab], self.size.width)

    def on_click(self, event: events.Click) -> None:
        end = 0
        for index, tab in enumerate(self._tabs()):
            end += width_of(tab)
            if event.x < end:
                return self.switch(index)
        return None

    def _tabs(self) -> list[Sequence[Span]]:
        tabs: list[Sequence[Span]] = []
        for index, name in enumerate(self.names):
            title = f"{name} ({self.counts[index]})" if index in self.counts else name
            style = "bold reverse accent" if index == self.active else "warn" if self.counts.get(index) else ""
            tabs.append([(" ", ""), (f" {index + 1} ", style or "muted"), (f"{title} ", style)])
        return tabs

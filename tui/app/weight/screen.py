"""The context by tool, by file and by message, under a chart of its size over time."""

from functools import partial

from textual.app import ComposeResult

from ninefold.text import plural
from ninefold.tokens.weight import Load, Weight, weigh
from storage.session import Session
from tui.app.page import Page
from tui.app.session.heading import banner
from tui.app.spans import Line, fit
from tui.app.widgets.chart import chart
from tui.app.widgets.key_bar import KeyBar
from tui.app.widgets.line_list import LineList
from tui.app.widgets.lines import Lines
from tui.app.widgets.message_list import Marks, MessageList, small_bar
from tui.app.widgets.tabs import TAB_KEYS, TabRow


class WeightScreen(Page):
    """It returns the number of the message to go to."""

    HELP = (
        "Where the tokens are. A read is **stale** if its file was edited afterwards, and **repeated** if the file was "
        "read again; a trim (`t` on the session) removes most of both. Enter goes to the largest message of an entry."
    )
    AUTO_FOCUS = "LineList"
    BINDINGS = [*TAB_KEYS]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.tools = LineList[Load](self._line, empty="No tool was called in this context.", classes="pane")
        self.files = LineList[Load](self._line, empty="No file was read or edited in this context.", classes="pane")
        self.largest = MessageList(classes="pane")
        self.tabs = TabRow({"By tool": self.tools, "By file": self.files, "Largest messages": self.largest})

    def compose(self) -> ComposeResult:
        session = self.session
        yield Lines(partial(banner, session, place="Weight"), classes="banner")
        yield Lines(partial(chart, session.conversation, session.limits, max(4, self.app.size.height // 5)))
        yield from (self.tabs, *self.tabs.panes, KeyBar())

    def on_mount(self) -> None:
        self.job(lambda: weigh(self.session.conversation, self.session.meter), self._weighed, label="Counting")

    def _weighed(self, weight: Weight) -> None:
        session = self.session
        weights = session.meter.rows
        self.tools.show(weight.tools)
        self.files.show(weight.files)
        self.largest.mark(Marks(session.format.speaker, session.conversation.project, weights, wasted=weight.wasted))
        self.largest.show(weight.largest)
        if weight.wasted:
            waste = f"~{sum(map(weights.__getitem__, weight.wasted)):,} tokens"
            self.tools.border_subtitle = self.files.border_subtitle = (
                f"{waste} in {plural(len(weight.wasted), 'stale or repeated read')}"
            )

    def _line(self, load: Load, width: int) -> Line:
        total, detail = self.session.meter.history, min(34, width // 3)
        size = max(6, width // 5)
        room = width - size - detail - 16
        return [
            (fit(load.name if len(load.name) < room else f"…{load.name[2 - room :]}", room), ""),
            (fit(load.detail, detail) + " ", "muted"),
            (
                small_bar(load.tokens, (self.tools if load in self.tools.items else self.files).items[0].tokens, size),
                "results",
            ),
            (f"~{load.tokens:,}".rjust(10), "bold"),
            (f"{load.tokens / max(total, 1):>5.0%}", "muted"),
        ]

    def action_tab(self, index: int) -> None:
        self.tabs.switch(index)

    def on_line_list_chosen(self, event: LineList.Chosen) -> None:
        item = event.list.current
        self.dismiss(item.messages[0] if isinstance(item, Load) else item.number if item else None)

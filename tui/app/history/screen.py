"""Every compaction and operation of a line, oldest first."""

from collections.abc import Iterator
from functools import partial

from textual.app import ComposeResult
from textual.content import Content

from ninefold.conversation.rows import Kind
from ninefold.text import plural
from storage.actions.line import Event, events, head
from storage.session import Session
from tui.app.history.change import Change, ChangeScreen, examine
from tui.app.history.undoing import UndoingPage
from tui.app.keys import key
from tui.app.review.findings import NONE, finding_line
from tui.app.session.heading import banner
from tui.app.spans import Line, fit, wrapped
from tui.app.widgets.chart import chart
from tui.app.widgets.detail import detail
from tui.app.widgets.key_bar import KeyBar
from tui.app.widgets.line_list import LineList
from tui.app.widgets.lines import Lines, paragraphs
from tui.app.widgets.text_view import TextView
from tui.display import moment


class EventList(LineList[Event]):
    BINDINGS = [key("enter", "choose", "diff", "Show the context before and after it")]


class HistoryScreen(UndoingPage):
    HELP = (
        "The agent's own compactions and your accepts, rollbacks and redos. A numbered one can be undone or repaired. "
        "Each of those writes a new session; no file that the agent wrote is ever changed."
    )
    DEFAULT_CSS = "HistoryScreen EventList { max-height: 35%; }"
    AUTO_FOCUS = "EventList"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.events = EventList(_line, empty="Reading the log…", classes="pane")
        self.events.border_title = "Compactions and operations"
        self._chart, self._summary = Lines(), TextView(classes="pane")

    @property
    def event(self) -> Event | None:
        return self.events.current

    def compose(self) -> ComposeResult:
        yield Lines(partial(banner, self.session, place="History"), classes="banner")
        yield from (self._chart, self.events, self._summary, KeyBar())

    def on_mount(self) -> None:
        def read() -> tuple[Session, list[Event]]:
            current = head(self.workspace, self.session)
            return current, events(self.workspace, current)

        self.job(read, lambda found: self._show(*found), label="Reading the log")

    def _show(self, session: Session, log: list[Event]) -> None:
        self.session, self.log_events = session, log
        self._chart.show(partial(chart, session.conversation, session.limits, max(3, self.size.height // 8)))
        self.events.empty = "This session has never been compacted. Go back and press c to preview a compaction."
        self.events.styles.height = (len(log) or 3) + 2
        self.events.show(log, len(log))
        self._summary.display = bool(log)

    def on_line_list_moved(self) -> None:
        self.refresh_bindings()
        if event := self.event:
            self._summary.show(paragraphs([("Checking…", "muted")]))
            self.job(partial(examine, self.workspace, self.session, event), self._examined, group="examine")

    def _examined(self, change: Change) -> None:
        def draw(width: int) -> Iterator[Line]:
            yield from change.bars(self.session)(width)
            yield []
            if change.given_back:
                yield [(f"The hook gave back {len(change.given_back):,} characters; Enter shows them.", "good")]
            yield from (finding_line(finding, width) for finding in change.findings)
            yield from wrapped([(NONE, "muted")], width) if not change.findings else ()
            for row in change.compaction.after:
                if row.kind is Kind.SUMMARY:
                    yield from ([], [("── ", "faint"), ("its summary", "summary"), (" " + "─" * width, "faint")])
                    yield from detail(row, width)

        self._summary.border_title = Content(plural(len(change.findings), "finding"))
        self._summary.show(draw)

    def on_line_list_chosen(self) -> None:
        if event := self.event:
            work = partial(examine, self.workspace, self.session, event)
            self.job(
                work,
                lambda change: self.app.push_screen(ChangeScreen(self.session, self.log_events, event, change)),
                label="Checking",
            )


def _line(event: Event, width: int) -> Line:
    return [
        (f"{event.number or '':>3}  ", "bold summary"),
        (fit(moment(event.time), 18), "muted"),
        (fit(event.description, width - 23), "" if event.number else "muted"),
    ]

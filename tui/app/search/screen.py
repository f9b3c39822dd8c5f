"""A query, the messages that match it, and more of the one under the cursor."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Event

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.content import Content
from textual.widgets import Input

from ninefold.text import plural
from storage.actions.search import Results, search
from storage.store.words import Query
from tui.app.keys import key
from tui.app.page import Page
from tui.app.search.hits import HitList, excerpt
from tui.app.sessions.drawing import banner
from tui.app.sessions.filters import View
from tui.app.sessions.library import Library
from tui.app.spans import clean
from tui.app.widgets.key_bar import KeyBar
from tui.app.widgets.lines import Lines
from tui.app.widgets.text_view import TextView
from tui.display import moment

LIMIT = 150
ADVICE = (
    "Type to search prompts, replies, tool input and tool output. A message must have every word, and a word may be "
    'the start of a longer one. src/cart.py, to_cents and "a quoted phrase" are found as written.'
)


class QueryField(Input):
    BINDINGS = [key("enter", "submit", "open", "Open the session at this message")]


class SearchScreen(Page):
    """`library` gives what the list knows now, because storing goes on while the user types."""

    HELP = f"{ADVICE}\n\n`in context` means that the model still has the message; `out` means that it no longer does."
    CSS_PATH = "screen.tcss"
    AUTO_FOCUS = "QueryField"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]
    BINDINGS = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
    ]

    def __init__(self, library: Callable[[], Library], view: View) -> None:
        super().__init__()
        self._library, self._view = library, view
        self._searched: Library | None = None
        self._cancel = Event()
        self._count = ""
        self._banner, self.hits, self._excerpt = Lines(classes="banner"), HitList(), TextView(classes="pane")
        self._field = QueryField(placeholder="Search every message", classes="field", select_on_focus=False)
        self._field.cursor_blink = False
        self.hits.empty = ADVICE

    def compose(self) -> ComposeResult:
        yield self._banner
        yield Container(self._field, id="query", classes="pane")
        yield Container(self.hits, self._excerpt, id="panes")
        yield KeyBar()

    def on_mount(self) -> None:
        self.hits.has_focus = True  # The arrows move its cursor while the field takes the letters.
        self._show_banner()
        self.set_interval(1, self._catch_up)

    def on_unmount(self) -> None:
        self._cancel.set()

    def on_input_changed(self) -> None:
        self._search(typed=True)

    def _catch_up(self) -> None:
        if self.is_current and not self.jobs and self._library() is not self._searched:
            self._search(typed=False)

    def _search(self, typed: bool) -> None:
        self._cancel.set()
        cancel = self._cancel = Event()
        library = self._searched = self._library()
        query, admits, workspace = Query(self._field.value), self._view.filter.admits, self.workspace

        def work() -> Results:
            cancel.wait(0.03)  # The letter is drawn first, and the next one may be on its way.
            return search(workspace, query, library.entries.values(), LIMIT, admits, cancel.is_set)

        self.job(work, partial(self._found, query, typed), label="Searching" * typed, group="search")

    def _found(self, query: Query, typed: bool, results: Results) -> None:
        waiting = " Sessions are still being stored, and are searched as they arrive." * bool(self._library().doing)
        self.hits.empty = f"No message matches.{waiting}" if query else ADVICE
        self.hits.show_hits(query, results.hits, None if typed else self.hits.hit)
        count, sessions = len(results.hits), len({hit.entry.path for hit in results.hits})
        self._count = f"{'the first ' * results.more}{plural(count, 'message')} in {plural(sessions, 'session')}"
        self._count *= bool(count)
        self._show_banner()

    def _show_banner(self) -> None:
        usual = View(self._view.order).labels.values()
        filters = [label.removeprefix("[x] ") for label in self._view.labels.values() if label not in usual]
        self._banner.show(partial(banner, self._library(), " · ".join(filter(None, ["search", *filters, self._count]))))

    def on_line_list_moved(self) -> None:
        hit = self.hits.hit
        self._excerpt.show(partial(excerpt, self.hits.sought, hit) if hit else lambda width: ())
        title = f"#{hit.number} · {moment(hit.row.time)}".rstrip(" ·") if hit else ""
        self._excerpt.border_title = Content(clean(title))

    def on_input_submitted(self) -> None:
        if any(job.label for job in self.jobs):  # Enter came before the results of what was typed.
            self.set_timer(0.03, self.on_input_submitted)
        elif self.is_current:
            self.hits.action_choose()

    def on_line_list_chosen(self) -> None:
        if hit := self.hits.hit:
            self.shell.open_session(Path(hit.head.path), hit.number)

    def action_move(self, step: int) -> None:
        self.hits.action_move(step)

    def action_page(self, step: int) -> None:
        self.hits.action_page(step)

    def action_back(self) -> None:
        self.leave()

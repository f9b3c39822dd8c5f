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
from storage.actions.search import Hit, Results, search, titled
from storage.store.catalogue import Entry
from storage.store.words import Query
from tui.app.keys import key
from tui.app.page import Page
from tui.app.search.hits import HitList, examples, excerpt
from tui.app.sessions.drawing import banner
from tui.app.sessions.filters import View
from tui.app.sessions.library import Library
from tui.app.sessions.preview import PreviewPane
from tui.app.spans import clean
from tui.app.widgets.key_bar import KeyBar
from tui.app.widgets.lines import Lines
from tui.display import moment

LIMIT = 150
MOST_TITLES = 8
ADVICE = "Type to search titles, prompts, replies, tool input and tool output."


class QueryField(Input):
    BINDINGS = [key("enter", "submit", "open", "Open the session at this message")]


class SearchScreen(Page):
    """`library` gives what the list knows now, because storing goes on while the user types."""

    HELP = f"{ADVICE}\n\n`in context` means that the model still has the message; `history`, that it no longer does."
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
        self._banner, self.hits, self._excerpt = Lines(classes="banner"), HitList(), PreviewPane(classes="pane")
        self._field = QueryField(placeholder="Search every message", classes="field", select_on_focus=False)
        self._field.cursor_blink = self._excerpt.can_focus = False
        self.hits.empty = ADVICE

    def compose(self) -> ComposeResult:
        yield self._banner
        yield Container(self._field, id="query", classes="pane")
        yield Container(self.hits, self._excerpt, id="panes")
        yield KeyBar()

    def on_mount(self) -> None:
        self.hits.has_focus = True  # The arrows move its cursor while the field takes the letters.
        self._excerpt.clear(examples)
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

        give_way = self.shell.give_way

        def cancelled() -> bool:
            give_way()
            return cancel.is_set()

        def work() -> tuple[list[Entry], Results]:
            if cancelled():
                return [], Results()
            results = search(workspace, query, library.entries.values(), LIMIT, admits, cancelled)
            shown = {hit.entry.path for hit in results.hits}
            others = (entry for entry in library.entries.values() if entry.path not in shown and admits(entry))
            return titled(query, others)[:MOST_TITLES], results

        self.job(work, partial(self._found, query, typed), label="Searching" * typed, group="search")

    def _found(self, query: Query, typed: bool, found: tuple[list[Entry], Results]) -> None:
        titles, results = found
        waiting = " Sessions are still being stored, and are searched as they arrive." * bool(self._library().doing)
        self.hits.empty = f"No message matches.{waiting}" if query else ADVICE
        self.hits.show_hits(query, titles, results.hits, hold=not typed)
        count, sessions = len(results.hits), len({hit.entry.path for hit in results.hits})
        self._count = f"{'the first ' * results.more}{plural(count, 'message')} in {plural(sessions, 'session')}"
        self._count *= bool(count)
        self._show_banner()

    def _show_banner(self) -> None:
        usual = View(self._view.order).labels.values()
        filters = [label for label in self._view.labels.values() if label not in usual]
        self._banner.show(partial(banner, self._library(), " · ".join(filter(None, ["search", *filters, self._count]))))

    def on_line_list_moved(self) -> None:
        item, title = self.hits.current, ""
        if isinstance(item, Entry):
            self._excerpt.follow(item, brief=self.has_class("-narrow"), busy=True)
        elif isinstance(item, Hit):
            self._excerpt.clear(partial(excerpt, self.hits.sought, item))
            title = f"#{item.number} · {moment(item.row.time)}".rstrip(" ·")
        else:
            self._excerpt.clear(examples)
        self._excerpt.border_title = Content(clean(title))

    def on_input_submitted(self) -> None:
        if any(job.label for job in self.jobs):  # Enter came before the results of what was typed.
            self.set_timer(0.03, self.on_input_submitted)
        elif self.is_current:
            self.hits.action_choose()

    def on_line_list_chosen(self) -> None:
        item = self.hits.current
        if isinstance(item, Hit):
            self.shell.open_session(Path(item.head.path), item.number)
        elif isinstance(item, Entry):
            self.shell.open_session(Path(item.path))

    def action_move(self, step: int) -> None:
        self.hits.action_move(step)

    def action_page(self, step: int) -> None:
        self.hits.action_page(step)

    def action_back(self) -> None:
        self.leave()

"""Every session of every agent, with a preview of the one under the cursor."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Container

from ninefold.errors import NinefoldError
from ninefold.text import plural
from storage.actions.browse import arranged, resume_command
from storage.store.catalogue import Entry
from tui.app.keys import key
from tui.app.page import Page
from tui.app.sessions import drawing
from tui.app.sessions.filters import FilterBar, View
from tui.app.sessions.library import Library, updates
from tui.app.sessions.preview import PreviewPane
from tui.app.sessions.welcome import welcome
from tui.app.widgets.key_bar import KeyBar
from tui.app.widgets.line_list import LineList
from tui.app.widgets.lines import Lines, notices, paragraphs

if TYPE_CHECKING:
    from storage.actions.forget import Doomed

LOOK_AGAIN = 20  # Seconds.
FIRST_PAINT = 0.3  # How long it waits for the list, rather than draw an empty one first.
ON_THE_LIST = ("search", "sort", "project", "agent", "period", "compacted")


class SessionList(LineList[Entry]):
    BINDINGS = [key("enter", "choose", "open", "Open this session")]


class SessionsScreen(Page):
    HELP = (
        "The sessions of every agent and project. `context` is how many tokens the model would be sent now; ~ marks an "
        "estimate, and the meter shows how much of the window that is. ↳ marks a session that ninefold made from the "
        "one above it.\n\n"
        "ninefold keeps a copy of each, so a session marked `stored only` still opens after its agent has deleted it."
    )
    AUTO_FOCUS = "SessionList"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]
    BINDINGS = [
        key("slash", "search", "search", "Search the messages of all these sessions"),
        key("r", "restore", "restore", "Put this session's file back where its agent looks for it"),
        key("y", "copy_resume", "copy resume", "Copy the command that resumes this session"),
        key("x", "forget", "forget", "Erase this session's line from ninefold's store"),
        key("e", "sample", "sample", "Try ninefold on a built-in sample"),
        key("o", "open_file", "open a file", "Open a session file from anywhere"),
        key("s", "sort", "sort", "Choose the order", show=False),
        key("p", "project", "project", "Show one project", show=False),
        key("a", "agent", "agent", "Show one agent", show=False),
        key("d", "period", "date", "Show only sessions last used in a period", show=False),
        key("c", "compacted", "compacted", "Show only sessions that have compactions", show=False),
        key("u", "update", "update", "Stop storing sessions, or start again", show=False),
        key("escape", "back", "show all", "Clear the filters, or stop what is running"),
        key("q", "app.quit", "quit", "Quit; storing goes on from here next time"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.library: Library | None = None
        self.sessions = SessionList(drawing.row, drawing.header, "Looking for sessions…", classes="pane")
        self._banner, self._notices, self._filters = Lines(classes="banner"), Lines(), FilterBar()
        self._preview = PreviewPane(classes="pane")
        self._news: SimpleQueue[tuple[Library, Event]] = SimpleQueue()
        self._stop, self._paused, self._looked = Event(), False, 0.0
        self._greeting, self._greeted = Lines(), False

    def compose(self) -> ComposeResult:
        yield from (self._banner, self._greeting, self._notices, self._filters)
        yield Container(self.sessions, self._preview, id="panes")
        yield KeyBar()

    def on_mount(self) -> None:
        self._banner.show(partial(drawing.banner, Library(), "sessions"))
        self._look()
        self._receive(FIRST_PAINT)
        self.set_interval(1, self._look_again)

    def on_unmount(self) -> None:
        self._stop.set()

    def on_screen_resume(self) -> None:
        self._arrange()
        self._look_again(after=1)

    def on_resize(self) -> None:
        self.call_after_refresh(self.on_line_list_moved)

    def _look(self) -> None:
        self._stop.set()
        stop = self._stop = Event()
        self._paused, workspace, first = False, self.workspace, self.library is None
        give_way = self.shell.give_way

        def work() -> None:
            for library in updates(workspace, stop, first, give_way):
                self._news.put((library, stop))
                drawn = Event()
                self.call_later(self._receive, 0, drawn.set)
                drawn.wait(FIRST_PAINT)  # Python runs one thread at a time, and drawing comes first.

        def ended(error: NinefoldError | None) -> None:
            self._looked = time.monotonic()
            if error:
                self._update(replace(self.library or Library(), doing="", problems=[str(error)]), stop)

        self.job(work, ended, group="library", failed=ended)

    def _look_again(self, after: float = LOOK_AGAIN) -> None:
        if self.is_current and not self.jobs and not self._paused and time.monotonic() > self._looked + after:
            self._look()

    def _receive(self, patience: float, then: Callable[[], None] = lambda: None) -> None:
        with suppress(Empty):
            self._update(*self._news.get(timeout=patience))
        self.call_after_refresh(then)

    def _update(self, library: Library, stop: Event) -> None:
        if not stop.is_set():
            self.library = library
            if library.greeting and not self._greeted:
                self._greeted = True
                self._greeting.show(paragraphs([(library.greeting, "muted")]))
            if library.problems or not library.doing:
                problems = library.problems
                more = [f"{len(problems) - 2:,} more: `ninefold sync` lists them."] if problems[2:] else []
                self._notices.show(notices(problems[:2] + more))
            if self.is_current:
                self._arrange()

    def _arrange(self, to_top: bool = False) -> None:
        if self.library is None:
            return
        library, view, sessions = self.library, self._filters.view, self.sessions
        entries = arranged(library.entries.values(), view.filter, view.order)
        count = sum(entry.listed for entry in library.entries.values()) if view.narrowed else len(entries)
        # The cursor stays on its session while others arrive, unless it is still at the top.
        held = sessions.current.path if sessions.current and sessions.cursor and not to_top else None
        cursor = next((index for index, entry in enumerate(entries) if entry.path == held), None) if held else 0
        if cursor and (shift := cursor - sessions.cursor):
            sessions.call_after_refresh(sessions.scroll_to, y=sessions.scroll_y + shift, animate=False, immediate=True)
        sessions.empty = "No session matches. Press Escape to see them all."
        sessions.show(entries, cursor)
        text = f"{len(entries):,} of " * view.narrowed + plural(count, "session")
        self._banner.show(partial(drawing.banner, library, text + " · storing is paused; u goes on" * self._paused))
        if self.has_class("-empty") != (not count):
            self.set_class(not count, "-empty")
            self.set_focus(sessions if count else None)
            self._filters.change(view)
        self.refresh_bindings()

    def on_filter_bar_changed(self) -> None:
        self._arrange(to_top=True)

    def on_line_list_moved(self) -> None:
        if self.library is not None:
            self.query_one(KeyBar).refresh()
            if entry := self.sessions.current:
                self._preview.follow(entry, brief=self.has_class("-narrow"), busy=bool(self.library.doing))
            else:
                self._preview.clear(welcome if self.has_class("-empty") else lambda width: ())

    def on_line_list_chosen(self) -> None:
        self._greeting.show(paragraphs())  # It has been read by now.
        self.shell.open_session(Path(self._entry.path))

    @property
    def _entry(self) -> Entry:
        assert self.sessions.current
        return self.sessions.current

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        entry = self.sessions.current
        if action in ("restore", "copy_resume"):
            return entry is not None and entry.gone == (action == "restore")
        if action == "back":
            return self._filters.view.narrowed or any(job.stoppable for job in self.jobs)
        if action == "sample":
            return self.has_class("-empty")
        return entry is not None if action == "forget" else action not in ON_THE_LIST or not self.has_class("-empty")

    def leave(self) -> None:
        self._filters.change(View(self._filters.view.order))

    def action_sort(self) -> None:
        self._filters.choose_order()

    def action_project(self) -> None:
        self._filters.choose_project(self._entries())

    def action_agent(self) -> None:
        self._filters.choose_agent(self._entries())

    def action_period(self) -> None:
        self._filters.choose_period()

    def action_compacted(self) -> None:
        self._filters.change(replace(self._filters.view, compacted=not self._filters.view.compacted))

    def _entries(self) -> list[Entry]:
        return list(self.library.entries.values()) if self.library else []

    def action_update(self) -> None:
        if self.library and self.library.doing:
            self._stop.set()
            self.library, self._paused = replace(self.library, doing=""), True
            self._arrange()
        else:
            self._look()

    def action_search(self) -> None:
        from tui.app.search.screen import SearchScreen

        self.app.push_screen(SearchScreen(lambda: self.library or Library(), self._filters.view))

    def action_copy_resume(self) -> None:
        self.job(partial(resume_command, self._entry), self.shell.copy)

    def action_sample(self) -> None:
        self.shell.open_sample()

    def action_open_file(self) -> None:
        from storage.actions.find import find_session
        from tui.app.dialogs.ask import Ask

        def answered(answers: list[str] | None) -> None:
            if answers and answers[0]:
                self.job(partial(find_session, self.workspace, answers[0]), self.shell.open_session, label="Looking")

        self.app.push_screen(Ask("Open a session", {"A file's path, or a session's id": ""}), answered)

    def action_restore(self) -> None:
        from storage.actions.restore import restore

        work = partial(restore, self.workspace, Path(self._entry.path))
        self.job(work, lambda restored: self._changed(restored.description), label="Restoring", writes=True)

    def action_forget(self) -> None:
        from storage.actions.forget import doomed

        work = partial(doomed, self.workspace, Path(self._entry.path))
        self.job(work, partial(self._confirm_forgetting, self._entry), label="Looking up its line")

    def _confirm_forgetting(self, entry: Entry, line: "Doomed") -> None:
        from storage.actions.forget import REMAINS, forget
        from tui.app.dialogs.dialog import Confirm

        def answered(yes: bool | None) -> None:
            if yes:
                work = partial(forget, self.workspace, line)
                self.job(work, lambda _: self._changed("Forgotten."), label="Forgetting", writes=True)

        listed = [f"  {id or path}{line.warning(path)}" for path, id in line.sessions.items()]
        text = [entry.title, "", f"This erases {line.description}:", *listed, "", REMAINS]
        self.app.push_screen(Confirm("Forget this session?", "\n".join(text)), answered)

    def _changed(self, text: str) -> None:
        self.shell.tell(text)
        self._look()

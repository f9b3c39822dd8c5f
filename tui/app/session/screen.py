"""One session: its messages, its budget, and the way into a draft."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import ComposeResult

from ninefold.compaction.draft import Fate, Options
from ninefold.conversation.rows import Act, Row
from ninefold.errors import NinefoldError
from ninefold.tokens.meter import Meter
from storage.actions.load import load_session
from storage.session import Session
from storage.store.sources import stamp_of, stored_files
from tui.app.deciding import DecidingPage
from tui.app.keys import key
from tui.app.session import heading
from tui.app.session.browser import Browser
from tui.app.session.survey import Survey, survey
from tui.app.widgets.key_bar import KeyBar
from tui.app.widgets.lines import Lines, notices
from tui.app.widgets.message_list import Marks
from tui.labels import who

if TYPE_CHECKING:
    from storage.actions.review import Review

NEAR_THE_LINE = 0.9


class SessionScreen(DecidingPage):
    HELP = (
        "Every message of this session, with the ones that a compaction removed marked `out`. The bar is the context "
        "window; ┃ is where the agent compacts by itself, and ~ marks an estimate.\n\n"
        "Press `c` to preview a compaction. Nothing changes until you accept one, and you can always roll it back."
    )
    CSS_PATH = "screen.tcss"
    AUTO_FOCUS = "MessageList"
    BINDINGS = [
        key("l", "latest", "latest session", "Go to the session that this line has moved on to"),
        key("c", "compact", "compact", "Preview a nine-section compaction"),
        key("t", "trim", "trim", "Preview shortening old tool output, with no summary"),
        key("h", "history", "history", "List compactions and operations; roll back or redo"),
        key("w", "weight", "weight", "See which tools, files and messages fill the context"),
        key("o", "subagent", "subagent", "Open the transcript of the agent that this call started"),
        key("y", "copy_resume", "copy", "Copy the command that resumes this session", show=False),
    ]

    def __init__(self, path: Path, number: int | None = None, session: Session | None = None) -> None:
        super().__init__()
        self.path, self._number, self.session = path, number, session
        self.browser = Browser()
        self.messages = self.browser.messages
        self._banner, self._budget, self._notices = Lines(classes="banner"), Lines(), Lines()
        self._review: Review | None = None  # Made at the user's first decision, so that the bar can show its effect.
        self._latest: Path | None = None
        self._stamp = stamp_of(path)
        self._follow_after = 0.0
        self._warned = self._on_subagent = False

    def compose(self) -> ComposeResult:
        yield from (self._banner, self._budget, self._notices, self.browser, KeyBar())

    def on_mount(self) -> None:
        if self.session:
            self._show(self.session)
        else:
            self._load("Reading the session")
        self.set_interval(0.5, self._follow)

    def continue_in(self, path: Path) -> None:
        self.path, self._latest, self._warned = path, None, False
        self.messages.go_to(len(self.messages.items))
        self._load("Reading the session")

    def on_screen_resume(self) -> None:
        if self.session and self.messages.marks.weights:
            self._survey()

    def _load(self, label: str = "") -> None:
        self._stamp, started = stamp_of(self.path), time.monotonic()

        def loaded(session: Session) -> None:
            # A session that is slow to read is read less often.
            self._follow_after = time.monotonic() + 3 * (time.monotonic() - started)
            self._show(session, grew=not label)

        self.job(
            partial(load_session, self.workspace, self.path), loaded, label=label, group="load", failed=self._failed
        )

    def _follow(self) -> None:
        if (
            self.is_current
            and not self.jobs
            and time.monotonic() > self._follow_after
            and stamp_of(self.path) != self._stamp
        ):
            self._load()

    def _failed(self, error: NinefoldError) -> None:
        self.messages.empty = f"{error} Press Escape to go back."
        self._notices.show(notices([str(error)] if self.session else []))
        self.messages.refresh()

    def stopped(self) -> None:
        if self.session is None:
            self.leave()

    def _show(self, session: Session, grew: bool = False) -> None:
        self.session, self._review, messages = session, None, self.messages
        items = heading.with_dividers(session)
        at_end = messages.cursor >= _last_of_note(messages.items)
        messages.marks.speaker, messages.marks.project = session.format.speaker, session.conversation.project
        messages.marks.in_context = {row.id for row in session.conversation.context}
        self.browser.show(items, session.conversation.context, _last_of_note(items) if at_end else messages.cursor)
        if self._number:
            self.call_after_refresh(messages.go_to_number, self._number)
            self._number = None
        self._banner.show(partial(heading.banner, session))
        if not grew:
            self._budget.show(partial(heading.fullness, session, None))
        self.call_after_refresh(self._survey, grew)

    def _survey(self, grew: bool = False) -> None:
        assert self.session
        work = partial(survey, self.workspace, self.session, self._review)
        self.job(work, partial(self._surveyed, self.session, grew), group="survey")

    def _surveyed(self, session: Session, grew: bool, found: Survey) -> None:
        fates = found.fates | dict.fromkeys(found.choices.dropped, Fate.DROPPED)
        pinned = {pin.row for pin in found.choices.pins}
        held = self.messages.marks.in_context
        speaker, project = session.format.speaker, session.conversation.project
        marks = Marks(speaker, project, session.meter.rows, held, fates.get, pinned, found.wasted)
        marks.rewritten = found.choices.rewritten
        self.messages.mark(marks)
        self.browser.describe()
        self._budget.show(
            lambda width: heading.fullness(session, session.meter, width) + heading.drafted(session, found.after, width)
        )
        self._notices.show(notices(found.notices))
        self._latest = found.latest
        self.refresh_bindings()
        if (grew or found.live) and self._is_near_the_line(session, session.meter) and not self._warned:
            self._warned = True
            self.shell.tell("The agent will soon compact by itself. Press c for an offline draft.", warning=True)
            if found.may_store:
                self.change(lambda review: None)

    def _is_near_the_line(self, session: Session, meter: Meter) -> bool:
        return meter.total >= session.limits.compact_at * NEAR_THE_LINE

    @property
    def subject(self) -> Session:
        assert self.session
        return self.session

    def change(self, step: "Callable[[Review], object]") -> None:
        def work() -> None:
            from storage.actions.review import continue_review

            review = self._review
            if review is None or review.session is not self.subject:
                review = self._review = continue_review(self.workspace, self.subject, Options())
            step(review)

        self.job(work, lambda _: self._survey(), label="Drafting", writes=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "latest":
            return bool(self._latest)
        if action == "subagent":
            row = self.messages.row
            return bool(row and row.tool and row.tool.act is Act.DELEGATE)
        return (self.session is not None or action in ("back", "help")) and super().check_action(action, parameters)

    def on_line_list_moved(self) -> None:
        if self._on_subagent != (now := bool(self.check_action("subagent", ()))):
            self._on_subagent = now
            self.refresh_bindings()

    def action_back(self) -> None:
        if not self.browser.end_find():
            super().action_back()

    def action_latest(self) -> None:
        assert self._latest
        self.continue_in(self._latest)

    def action_compact(self) -> None:
        self._open_review(Options())

    def action_trim(self) -> None:
        self._open_review(Options("trim"))

    def _open_review(self, options: Options) -> None:
        def work() -> "Review":
            from storage.actions.review import continue_review
            from tui.app.review import screen  # noqa: F401  Slow to import, so it is done here.

            return continue_review(self.workspace, self.subject, options)

        def opened(review: "Review") -> None:
            from tui.app.review.screen import ReviewScreen

            self._review = review if options.template == "nine" else None
            self.app.push_screen(ReviewScreen(review))

        self.job(work, opened, label="Drafting", group="review", writes=True)

    def action_history(self) -> None:
        from tui.app.history.screen import HistoryScreen

        self.app.push_screen(HistoryScreen(self.subject))

    def action_weight(self) -> None:
        from tui.app.weight.screen import WeightScreen

        self.app.push_screen(WeightScreen(self.subject), self._go_to)

    def _go_to(self, number: int | None) -> None:
        if number:
            self.messages.go_to_number(number)

    def action_subagent(self) -> None:
        call, lineage = self.messages.row, list(self.subject.lineage)

        def look() -> Path | None:
            assert call
            stored = set(map(Path, stored_files(self.workspace.store)))
            return next(filter(None, (one.format.subagent(one.transcript, call, stored) for one in lineage)), None)

        def found(path: Path | None) -> None:
            if path:
                self.shell.open_session(path)
            else:
                self.shell.tell("No transcript of this subagent was found. Its report is the call's result.")

        self.job(look, found, label="Looking", group="subagent")

    def action_copy_resume(self) -> None:
        self.shell.copy(self.subject.format.resume(self.subject.transcript))


def _last_of_note(items: Sequence[Row | str]) -> int:
    """The index of the last item, passing over the client's own remarks."""
    indexes = reversed(range(len(items)))
    return next((i for i in indexes if isinstance(row := items[i], Row) and who(row, "") != "system"), len(items) - 1)

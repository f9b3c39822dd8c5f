"""The sections, filling in as the model writes them."""

from collections.abc import Callable, Iterator
from functools import partial
from threading import Event

from textual.app import ComposeResult
from textual.containers import Horizontal

from ninefold.compaction.draft import Section
from ninefold.errors import NinefoldError
from ninefold.models.faults import Cancelled
from ninefold.models.prompt import FROM_CODE
from ninefold.models.rewrite import Progress, Written
from storage.actions.review import Review
from storage.actions.rewrite import adopt_written
from tui import usage
from tui.app.keys import key
from tui.app.page import Page
from tui.app.rewrite.dialog import Order
from tui.app.session.heading import banner
from tui.app.spans import Line, Span, fit
from tui.app.widgets import highlight
from tui.app.widgets.feed import Feed
from tui.app.widgets.key_bar import KeyBar
from tui.app.widgets.lines import Lines, paragraphs

REDRAW_EVERY = 0.1


class RewriteScreen(Page):
    HELP = (
        "The model's reply, as it arrives. The draft changes only once the reply is whole, and the version from before "
        "stays available. Escape cancels the call."
    )
    CSS_PATH = "screen.tcss"
    BINDINGS = [key("enter", "finish", "review the draft", "Go back to the draft")]

    def __init__(self, review: Review, order: Order, replaces_edits: bool, on_change: Callable[[], object]) -> None:
        super().__init__()
        self._review, self._order, self._replaces_edits, self._on_change = review, order, replaces_edits, on_change
        self._cancel = Event()
        self._latest: Progress | None = None  # Set by the thread that reads the reply.
        self._shown: Progress | None = None
        self._texts: dict[str, str] = {}
        self._ended = self._broke_off = False
        self._status, self._list, self._feed = Lines(), Lines(self._sections, classes="pane"), Feed(classes="pane")
        self._list.border_title, self._feed.border_title = "Sections", "Summary"

    def compose(self) -> ComposeResult:
        yield Lines(partial(banner, self._review.session, place="Rewrite"), classes="banner")
        yield from (self._status, Horizontal(self._list, self._feed), KeyBar())

    def on_mount(self) -> None:
        order = self._order
        self._say(("Waiting for the reply…", "muted"))
        self.set_interval(REDRAW_EVERY, self._follow)
        work = partial(order.rewrite.run, order.route, partial(setattr, self, "_latest"), self._cancel)
        self.job(work, self._adopt, label="Writing", failed=self._failed)

    def on_unmount(self) -> None:
        self._cancel.set()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self._ended if action == "finish" else super().check_action(action, parameters)

    def action_finish(self) -> None:
        self.leave()

    def leave(self) -> None:
        if self._ended:
            self.app.pop_screen()

    def stopped(self) -> None:
        self._cancel.set()
        self.app.pop_screen()
        self.shell.tell(f"{Cancelled().cause} The draft is unchanged.")

    def _follow(self) -> None:
        progress = self._latest
        if progress and progress is not self._shown and not self._ended:
            self._shown = progress
            self._say((f"{progress.stage} ".lstrip(), "warn"), (f"{progress.activity}…", "muted"))
            self._fill(progress.sections)

    def _adopt(self, written: Written) -> None:
        def adopted(_: None) -> None:
            self._conclude(("Done. ", "bold good"), (usage.used(written.usage), ""))
            self._fill({s.title: s.text for s in self._review.draft.sections if written.texts.get(s.title)})
            self._feed.border_subtitle = "the earlier version is kept"
            self._on_change()

        work = partial(adopt_written, self._review, written, self._replaces_edits)
        self.job(work, adopted, label="Saving", writes=True, failed=self._failed)

    def _failed(self, error: NinefoldError) -> None:
        used = self._order.rewrite.used
        spent = f" {usage.used(used)}" if used.requests else ""
        self._conclude(("Failed. ", "bold bad"), (f"{error} The draft is unchanged.{spent}", ""))
        self._broke_off = True
        self._feed.border_title = "What arrived, not used"
        self._list.show(self._sections)

    def _conclude(self, *spans: Span) -> None:
        self._ended = True
        self._say(*spans)
        self.refresh_bindings()

    def _say(self, *spans: Span) -> None:
        where = [(self._order.rewrite.model, "bold"), (f" at {self._order.route.destination}", "muted")]
        self._status.show(paragraphs(where, spans))

    def _fill(self, texts: dict[str, str]) -> None:
        self._texts, headings = texts, self._order.rewrite.assignment.headings
        blocks = (f"{headings[title]}\n{text}\n\n" for title, text in texts.items())
        self._feed.show({block: partial(highlight.prose, block) for block in blocks})
        self._list.show(self._sections)

    def _sections(self, width: int) -> Iterator[Line]:
        for number, section in enumerate(self._review.draft.sections, 1):
            state, style = self._state(section)
            title = fit(section.title, width - len(state) - 3)
            yield [
                (f"{number} ", "accent"),
                (f"{title} ", "" if section.title in self._texts else "muted"),
                (state, style),
            ]

    def _state(self, section: Section) -> Span:
        if self._broke_off or section.title not in self._order.rewrite.assignment.wanted:
            return "by code" if section.title in FROM_CODE else "as it was", "muted"
        if section.title not in self._texts:
            return ("left out", "warn") if self._ended else ("·", "muted")
        if not self._ended and section.title == list(self._texts)[-1]:
            return "writing", "bold accent"
        return "✓", "good"

"""The chat: its turns, the bar that follows each keystroke, and the prompt."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Event

from textual.app import ComposeResult
from textual.content import Content

from ninefold.compaction.draft import Options
from ninefold.errors import NinefoldError
from ninefold.models.faults import Cancelled
from ninefold.models.route import Route
from ninefold.tokens.meter import Meter
from storage.actions.chat import CHATS, COMMAND, Chat
from storage.actions.review import continue_review
from storage.actions.rewrite import open_route
from storage.session import Session
from tui.app.chat import turns
from tui.app.chat.prompt import Prompt
from tui.app.keys import key
from tui.app.page import Page
from tui.app.session.heading import banner
from tui.app.spans import Line, clean
from tui.app.widgets.budget import budget
from tui.app.widgets.feed import Feed
from tui.app.widgets.key_bar import KeyBar
from tui.app.widgets.lines import Draw, Lines, notices, paragraphs

REDRAW_EVERY = 0.08
BUSY = "Wait for the reply, or press Esc."


class ChatScreen(Page):
    HELP = "A text conversation with the Messages API. Each turn is saved as it is sent.\n\n" + "\n".join(
        f"- {command}: {meaning}" for command, meaning in turns.COMMANDS.items()
    )
    CSS_PATH = "screen.tcss"
    AUTO_FOCUS = "Prompt"
    BINDINGS = [
        key("f2", "history", "history", "List the turns and compactions, and roll one back"),
        key("f3", "review", "review", "Preview and edit a compaction before accepting it"),
        key("ctrl+q", "app.quit", "quit", "Quit; every turn is saved"),
        key("escape", "back", "stop", "Stop the reply or the compaction", show=False),
        key("f1", "help", "help", "Explain this screen and list its keys"),
    ]

    def __init__(self, chat: Chat) -> None:
        super().__init__()
        self.chat = chat
        self.prompt, self._feed = Prompt(classes="pane"), Feed(classes="pane")
        self._banner, self._bar, self._notices = Lines(classes="banner"), Lines(lambda width: [[], []]), Lines()
        self._route: Route | None = None
        self._cancel = Event()
        self._meter: Meter | None = None
        self._blocks: dict[object, Draw] = {}
        # The thread that talks to the model sets these, and a timer shows them.
        self._reply, self._told = "", list[str]()
        self._trouble = ""
        self._shown = ("", 0)
        self._waiting: str | None = None  # Sent before the destination was known.

    def compose(self) -> ComposeResult:
        yield from (self._banner, self._bar, self._feed, self._notices, self.prompt, KeyBar())

    def on_mount(self) -> None:
        self.set_interval(REDRAW_EVERY, self._follow)
        self._draw(self.chat.session)
        self.job(partial(open_route, "api"), self._connected, failed=self._failed)

    def on_unmount(self) -> None:
        self._cancel.set()
        session, unsent = self.chat.session, self.prompt.value.strip()
        lines = [f"Not sent:\n{unsent}"] if unsent else []
        lines += [f"Continue with:\n  {CHATS.resume(session.transcript)}"] if session else []
        self.shell.farewell = "\n".join(lines)

    def continue_in(self, path: Path) -> None:
        """After an accept, a rollback or a redo on another screen."""
        self._tell_nothing()
        self._run(partial(self.chat.reload, path), "")

    def on_screen_resume(self) -> None:
        """Turns may have been taken back on the other screen."""
        if not self._working:
            self._run(self.chat.reload, "")

    def on_text_area_changed(self) -> None:
        self._draw_bar()

    def action_send(self) -> None:
        text, route, chat = self.prompt.value, self._route, self.chat
        if text.strip() == "/quit":
            self.prompt.open("")
            self.app.exit()
        elif route is None:
            self._waiting = text  # Nothing goes out before its destination is on screen.
        elif self._working:
            self.shell.tell(BUSY)
        elif command := COMMAND.fullmatch(text.rstrip()):
            self._obey(command[1], command[2] or "", route)
        elif text.strip():
            self._begin()

            def refused(error: NinefoldError) -> None:
                self._offer_again(text)
                self._failed(error)

            work = partial(chat.say, text, route, self._told.append, self._cancel)
            self._run(work, "Compacting; Esc stops", partial(self._answer, route), refused)
        elif chat.pending:
            self._begin()
            self._answer(route)

    def action_history(self) -> None:
        from tui.app.chat.history import ChatHistory

        if session := self._idle_session():
            self.app.push_screen(ChatHistory(session, self.chat.dropped))

    def action_review(self, focus: str = "") -> None:
        from tui.app.review.screen import ReviewScreen

        if session := self._idle_session():
            work = partial(continue_review, self.workspace, session, Options(focus=focus))
            self.job(work, lambda review: self.app.push_screen(ReviewScreen(review)), label="Drafting", writes=True)

    def action_turn_page(self, step: int) -> None:
        self._feed.scroll_relative(y=step * (self._feed.size.height - 1), animate=False)

    def action_back(self) -> None:
        self._waiting = None
        self._cancel.set()

    @property
    def _working(self) -> bool:
        return any(job.writes and job.label for job in self.jobs)

    def _idle_session(self) -> Session | None:
        if self._working or self.chat.session is None:
            self.shell.tell(BUSY if self._working else "Send a message first.")
            return None
        return self.chat.session

    def _obey(self, name: str, rest: str, route: Route) -> None:
        def compact() -> None:
            self._run(partial(self.chat.compact, route, self._told.append, self._cancel, rest), "Compacting; Esc stops")

        steps: dict[str, Callable[[], None]] = {"compact": compact, "review": partial(self.action_review, rest)}
        steps |= {"undo": self._take_back, "history": self.action_history, "help": self.action_help}
        if step := steps.get(name):
            self._begin()
            step()
        else:
            self.shell.tell(f"There is no /{name}; /help lists the commands. To send it, start with a space.", True)

    def _take_back(self) -> None:
        taken: list[str] = []
        self._run(lambda: taken.append(self.chat.take_back()), "Taking back", lambda: self._offer_again(taken[0]))

    def _offer_again(self, text: str) -> None:
        self.prompt.open(text + self.prompt.value)
        self.prompt.enter()
        self._draw_bar()

    def _begin(self) -> None:
        self.prompt.open("")
        self._cancel = Event()
        self._tell_nothing()

    def _tell_nothing(self) -> None:
        self._told.clear()
        self._trouble = ""
        self._draw_notices()

    def _answer(self, route: Route) -> None:
        def failed(error: NinefoldError) -> None:
            step = "" if isinstance(error, Cancelled) else f"{error.next_step} "
            self._failed(NinefoldError(error.cause, f"{step}Your message is saved: Enter sends it again."))

        cancel = self._cancel

        def heard(reply: str) -> None:
            self._reply = "" if cancel.is_set() else reply

        self._run(
            partial(self.chat.answer, route, heard, self._told.append, cancel), "Replying; Esc stops", None, failed
        )

    def _run(
        self,
        work: Callable[[], object],
        label: str,
        then: Callable[[], object] | None = None,
        failed: Callable[[NinefoldError], object] | None = None,
    ) -> None:
        """Do something to the chat, and show the chat as that left it, even if it failed half-way."""

        def attempt() -> tuple[NinefoldError | None, Session | None, Meter]:
            error = None
            try:
                work()
            except NinefoldError as caught:
                error = caught
            return error, self.chat.session, self.chat.meter()

        def done(result: tuple[NinefoldError | None, Session | None, Meter]) -> None:
            error, session, self._meter = result
            self._reply = ""
            self._draw(session)
            if error:
                (failed or self._failed)(error)
            elif then:
                then()

        self.job(attempt, done, label=label, writes=True, failed=failed or self._failed)

    def _connected(self, route: Route) -> None:
        self._route = route
        self.prompt.border_title = Content(clean(f"to {self.chat.model} at {route.destination}"))
        if self._waiting == self.prompt.value:
            self.call_after_refresh(self.action_send)

    def _failed(self, error: NinefoldError) -> None:
        self._trouble = str(error)
        self._draw_notices()

    def _follow(self) -> None:
        if (state := (self._reply, len(self._told))) != self._shown:
            self._shown = state
            self._draw_notices()
            self._draw_feed()
            self._draw_bar()

    def _draw(self, session: Session | None) -> None:
        new = paragraphs([(CHATS.agent, "bold accent"), (" · ", "muted"), ("a new chat", "bold")])
        self._banner.show(partial(banner, session, place="Chat") if session else new)
        self._blocks = turns.blocks_of(session, self.chat.dropped)
        self._draw_feed(to_end=True)
        self._draw_bar()
        self._draw_notices()

    def _draw_notices(self) -> None:
        told = paragraphs(*([(text, "summary")] for text in self._told))
        trouble = notices(filter(None, [self._trouble]))
        self._notices.show(lambda width: [*told(width), *trouble(width)])

    def _draw_feed(self, to_end: bool = False) -> None:
        reply = self._reply
        live: dict[object, Draw] = {("live", reply): partial(turns.turn, CHATS.speaker, "…", reply)} if reply else {}
        self._feed.show(self._blocks | live, to_end)

    def _draw_bar(self) -> None:
        if self._meter:
            meter = self.chat.grown(self._meter, you=self.prompt.value, replies=self._reply)
            self._bar.show(partial(self._budget, meter))

    def _budget(self, meter: Meter, width: int) -> list[Line]:
        gauge, *legend = budget(meter, limits := self.chat.limits, width)
        if not self.chat.auto_compact:
            due = ("time to /compact", "bad") if meter.total >= limits.compact_at else ("auto-compact off", "muted")
            gauge = [*gauge[:-1], due]
        return [gauge, *legend]

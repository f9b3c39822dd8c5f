"""A conversation with the Messages API. It is a session like any other, so it has a line, a log and rollbacks."""

import os
import re
from collections.abc import Callable, Sequence
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from threading import Event

from msgspec.structs import replace

from ninefold.compaction.assemble import OPENING
from ninefold.compaction.choices import Pin
from ninefold.compaction.draft import Options
from ninefold.conversation import markup
from ninefold.conversation.messages import Message, copied
from ninefold.conversation.rows import FROM_COMPACTION, Kind, Row
from ninefold.conversation.shape import whole
from ninefold.errors import NinefoldError
from ninefold.library.fitting import SMALLEST_SUMMARY, fitting
from ninefold.models.catalogue import DEFAULT_MODEL, longest_reply
from ninefold.models.faults import Cancelled, TooLong, stopped_with
from ninefold.models.rewrite import plan_rewrite
from ninefold.models.route import Answer, OnText, Request, Route
from ninefold.text import well_formed
from ninefold.tokens.counter import counter_for
from ninefold.tokens.meter import Limits, Meter, estimate, measure
from ninefold.tokens.windows import window_of
from storage.actions import choose
from storage.actions.accept import accept
from storage.actions.line import head
from storage.actions.load import keep_session, load_session
from storage.actions.review import Review, start_review
from storage.actions.rewrite import adopt_written
from storage.files import write_atomically
from storage.formats import jsonl
from storage.formats.messages_api import MessagesApi, messages_of, system_prompt
from storage.session import Session
from storage.store.work import changing_choices, choices_of
from storage.workspace import Workspace

Tell = Callable[[str], None]
CHATS = MessagesApi()
COMMAND = re.compile(r"(?s)/([a-z]+)(?:\s+(.*))?")


def turns_of(rows: Sequence[Row]) -> list[list[Row]]:
    """Each prompt with what followed it."""
    starts = [index for index, row in enumerate(rows) if row.kind is Kind.PROMPT]
    return [list(rows[start:end]) for start, end in pairwise([*starts, len(rows)])]


class Chat:
    def __init__(
        self,
        workspace: Workspace,
        session: Session | None = None,
        model: str | None = None,
        system: str = "",
        auto_compact: bool = False,
        offline_summaries: bool = False,
    ) -> None:
        """With no session, a new one starts at the first prompt."""
        if session and session.format.name != CHATS.name:
            cause = f"That is a {session.format.agent} session, and chat continues only Messages API conversations."
            raise NinefoldError(cause, f"Resume it with: {session.format.resume(session.transcript)}")
        self.workspace, self.session = workspace, session
        self.model = model or (session and session.conversation.model) or workspace.config.model or DEFAULT_MODEL
        self.window = workspace.config.window  # Or what the server has said, once it has.
        self.auto_compact, self.offline_summaries = auto_compact, offline_summaries
        self.context: list[Row] = []  # The session's, without what the user has dropped.
        self.dropped: set[str] = set()
        self._system = system
        self.reload()

    @property
    def limits(self) -> Limits:
        window = self.window or window_of(self.model)
        return Limits(window, int(window * self.workspace.config.threshold), assumed=not self.window)

    @property
    def pending(self) -> list[Row]:
        """What was sent after the last reply, and so still has none."""
        rows = self.context
        done = [index for index, row in enumerate(rows, 1) if row.role == "assistant" or row.kind in FROM_COMPACTION]
        return rows[max(done, default=0) :]

    def meter(self) -> Meter:
        """The last recorded usage, plus an estimate of what came after it."""
        if self.session:
            return measure(replace(self.session.conversation, context=self.context))
        counter = counter_for(self.model)
        return estimate([], counter, counter.text(self._system))

    def grown(self, meter: Meter, **texts: str) -> Meter:
        """With text that is not stored yet, by the name of its share."""
        counter = counter_for(self.model)
        more = {name: meter.shares[name] + counter.block + counter.text(text) for name, text in texts.items() if text}
        return Meter(meter.shares | more, meter.rows, meter.estimated or bool(more))

    def reload(self, path: Path | None = None) -> None:
        """Follow the line, wherever a compaction or a rollback has taken it."""
        if self.session:
            session = load_session(self.workspace, path or self.session.path, self.session)
            self._enter(head(self.workspace, session) if session.trusted else session)

    def say(self, prompt: str, route: Route, tell: Tell, cancel: Event) -> None:
        """Store a prompt, after compacting if it would pass the line. If this fails, it was not stored."""
        self.reload()
        limits, size = self.limits, counter_for(self.model).text(prompt)
        if (meter := self.meter()).overhead + size >= limits.window:
            cause = f"That message is ~{size:,} tokens, more than the window of {limits.window:,} has room for."
            raise NinefoldError(cause, "Shorten it, or send it in parts.")
        if self.auto_compact and self.grown(meter, you=prompt).total >= limits.compact_at and self._can_compact:
            self.compact(route, tell, cancel, reserve=size)
        self._append([{"role": "user", "content": well_formed(prompt), "typed": True}])

    def answer(self, route: Route, on_text: OnText, tell: Tell, cancel: Event) -> str:
        """Get and store the reply to the pending prompt. If this fails, that prompt is still pending."""
        try:
            answer = self._ask(route, on_text, cancel)
        except TooLong as error:
            self.window = min(error.limit or self.meter().total, self.limits.window)
            if not (self.auto_compact and self._can_compact):
                raise NinefoldError("The conversation is too long for the model.", "Type /compact.") from None
            self.compact(route, tell, cancel)
            answer = self._ask(route, on_text, cancel)
        if not answer.text.strip() or answer.stop in ("refusal", "tool_use"):
            raise stopped_with(answer.stop)
        self._append([{"role": "assistant", "content": answer.text, "model": self.model, "usage": answer.usage}])
        if answer.stop not in ("end_turn", "stop_sequence"):
            tell(f"The reply stopped early ({answer.stop}).")
        return answer.text

    def take_back(self) -> str:
        """Drop the last turn, and return its prompt."""
        self.reload()
        turns = turns_of(self.context)
        if not (self.session and turns):
            raise NinefoldError("The context has no turn to take back.", "A compaction is rolled back in History.")
        choose.drop(self.workspace, self.session, turns[-1])
        self._enter(self.session)
        return turns[-1][0].said

    def compact(self, route: Route, tell: Tell, cancel: Event, focus: str = "", reserve: int = 0) -> None:
        """Draft and accept. `reserve` is the size of a prompt that is about to follow."""
        self.reload()
        if not self._can_compact:
            raise NinefoldError("There is nothing to compact yet.", "Send a message first.")
        self._append([])
        assert self.session
        session, pending, meter = self.session, self.pending, self.meter()
        options = Options(budget=self.workspace.config.budget, upto=pending[0].number if pending else None, focus=focus)
        free = self.limits.compact_at - meter.overhead - reserve - sum(meter.rows[row.id] for row in pending)
        choices = choices_of(self.workspace.store, session.line)
        fit = fitting(session.conversation, options, choices, free, not self.offline_summaries)
        if fit.pin:
            choose.pin(self.workspace, session, [fit.pin])
            tell(f"Your first message, #{fit.pin.number}, is now pinned, so that it outlives every summary.")
        review = start_review(self.workspace, session, fit.options)
        if not self.offline_summaries:
            review.draft.budget = fit.room
            self._rewrite(review, route, tell, cancel)
        before, after = review.preview.before.total, review.preview.after.total
        if after >= before:
            tell("A summary would not be smaller than the conversation, so nothing changed.")
            return
        self.reload(accept(self.workspace, review.id, known=session).path)
        tell(f"Compacted from ~{before:,} to ~{after:,} tokens.")

    @property
    def _can_compact(self) -> bool:
        return len(self.context) > len(self.pending)

    def _enter(self, session: Session) -> None:
        conversation, choices = session.conversation, choices_of(self.workspace.store, session.line)
        self.session, self.dropped = session, choices.dropped
        self.context = choices.applied(conversation.context, conversation.rows)

    def _rewrite(self, review: Review, route: Route, tell: Tell, cancel: Event) -> None:
        try:
            plan = plan_rewrite(review.preview, self.model)
            plan.window = self.limits.window
            adopt_written(review, plan.run(route, None, cancel))
        except Cancelled:
            raise
        except NinefoldError as error:
            tell(f"{error.cause} The offline summary is used instead.")

    def _ask(self, route: Route, on_text: OnText, cancel: Event) -> Answer:
        assert self.session
        settings = self.session.transcript.details["settings"]
        longest = whole(settings.get("max_tokens")) or longest_reply(self.model)
        max_tokens = min(longest, max(SMALLEST_SUMMARY, self.limits.window - self.meter().total))
        system, tools = system_prompt(self.session.transcript), settings.get("tools") or []
        return route.ask(Request(self.model, self._messages(), max_tokens, system, tools), on_text, cancel)

    def _messages(self) -> list[Message]:
        messages = messages_of(copied(self.context))
        opening: Message = {"role": "user", "content": markup.wrapped(markup.NOTE, OPENING)}
        return [opening, *messages] if messages and messages[0]["role"] == "assistant" else messages

    def _append(self, messages: Sequence[Message]) -> None:
        """Only ever to a chat of our own. Any other file is continued in a copy."""
        session = self.session
        if session and session.trusted and session.transcript.details["form"] == "lines" and session.path.exists():
            path = session.path
            with path.open("ab+") as file:
                file.seek(-1, os.SEEK_END)
                # A crash may have torn the last line.
                file.write(b"\n" * (file.read(1) != b"\n") + jsonl.encoded(messages))
        else:
            path = self._start(messages)
        session = load_session(self.workspace, path, session)
        keep_session(self.workspace, session)
        if self.session and self.session.line != session.line:
            self._hand_down(self.session, session)
        self._enter(session)

    def _hand_down(self, source: Session, copy: Session) -> None:
        """A copy starts a line of its own. Drops and rewordings are in its messages already; pins and edits follow."""
        earlier = choices_of(self.workspace.store, source.line)
        moved = {(pin.author, pin.text): pin for pin in map(Pin.of, copy.conversation.rows)}
        with changing_choices(self.workspace.store, copy.line) as choices:
            choices.pins = [moved.get((pin.author, pin.text), pin) if pin.row else pin for pin in earlier.pins]
            choices.edits = earlier.edits

    def _start(self, messages: Sequence[Message]) -> Path:
        settings: dict[str, object] = {"system": self._system} if self._system else {}
        earlier: list[Message] = []
        if self.session:
            details = self.session.transcript.details
            settings, earlier = details["settings"] | settings, details["system"] + self._messages()
        path = CHATS.folder().resolve() / f"chat-{os.urandom(6).hex()}.jsonl"
        write_atomically(path, BytesIO(jsonl.encoded([settings | {"model": self.model}, *earlier, *messages])))
        return path

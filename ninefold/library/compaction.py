"""Compacts a list of Messages API messages into one that can be sent."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from inspect import iscoroutinefunction
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from ninefold.check.finding import Finding
from ninefold.compaction import compact as engine
from ninefold.compaction.assemble import summary_text
from ninefold.compaction.choices import Choices, Pin
from ninefold.compaction.draft import Options
from ninefold.compaction.preview import Preview
from ninefold.compaction.surroundings import Surroundings
from ninefold.conversation.builder import from_messages
from ninefold.conversation.history import Compaction, Conversation
from ninefold.conversation.messages import Message, to_messages
from ninefold.conversation.rows import Kind
from ninefold.errors import NinefoldError
from ninefold.library.fitting import fitting
from ninefold.library.lists import Messages, checked, count_tokens, leading_system, tail_start, without_thinking
from ninefold.models.catalogue import DEFAULT_MODEL
from ninefold.models.merge import merged
from ninefold.models.rewrite import plan_rewrite
from ninefold.models.route import Usage
from ninefold.text import well_formed
from ninefold.tokens.meter import measure

if TYPE_CHECKING:
    from anthropic import Anthropic
    from anthropic.types import MessageParam


@dataclass(frozen=True)
class Compacted:
    messages: "list[MessageParam]"  # To send in place of those that were given.
    summary: str  # Empty if there was nothing to summarise.
    before: int  # Estimated tokens of the messages alone, like `after`.
    after: int
    findings: list[Finding] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    usage: Usage | None = None  # If a model was asked.
    failure: NinefoldError | None = None  # Why the summary is the offline one although a model was asked.


def compact(
    messages: Messages,
    *,
    model: str = "",
    client: "Anthropic | None" = None,
    focus: str = "",
    pins: Iterable[str] = (),
    budget: int | None = None,
    keep_turns: int = 0,
    template: Literal["nine", "brief"] = "nine",
) -> Compacted:
    """Replace the history by a summary. A pending prompt, or a call with its result, stays last.

    It is offline unless `client` is given; then `model` writes the summary, and the offline one stands if that fails.
    """
    summariser = Summariser(model, Options(template, budget, focus=focus), notes(pins), keep_turns, client)
    return summariser.compact(checked(messages))


def notes(pins: Iterable[str]) -> list[Pin]:
    """A string is one note, although it is iterable too."""
    return [Pin(well_formed(text)) for text in ([pins] if isinstance(pins, str) else pins) if text.strip()]


@dataclass
class Summariser:
    """Remembers what it summarised, so that each summary comes from the raw history and not from the last one."""

    model: str
    options: Options
    pins: list[Pin]
    keep_turns: int = 0
    client: "Anthropic | None" = None
    window: int | None = None
    _past: list[Message] = field(default_factory=list)
    _stand_in: list[Message] = field(default_factory=list)  # What was put in its place.

    def __post_init__(self) -> None:
        if self.client is not None and iscoroutinefunction(self.client.close):
            step = "Give an anthropic.Anthropic, and call ninefold through asyncio.to_thread."
            raise NinefoldError("The summary cannot be written through an asynchronous client.", step)
        if self.keep_turns < 0 or self.options.template not in ("nine", "brief"):
            raise NinefoldError("keep_turns or template is not valid.", 'Give 0 or more, and "nine" or "brief".')
        if self.options.budget is not None and self.options.budget < 1:
            raise NinefoldError("The budget is not a number of tokens.", "Give 1 or more, or leave it out.")

    def compact(self, messages: list[Message], limit: int | None = None) -> Compacted:
        """`limit` is the size that the result should stay well under."""
        before, count = self._count(messages), leading_system(messages)
        system, rest = messages[:count], messages[count:]
        start = tail_start(rest, self.keep_turns)
        if limit and self._count(rest[start:]) > limit // 3:
            start = tail_start(rest)
        known = len(self._stand_in) if _said(rest[: len(self._stand_in)]) == _said(self._stand_in) else 0
        start = max(start, known)
        past, recent, tail = self._past if known else [], rest[known:start], without_thinking(rest[start:])
        conversation = self._conversation(past, recent)
        if not conversation.context:
            return Compacted(_typed(messages), "", before, before, notices=["There is nothing to summarise yet."])

        preview = self._drafted(conversation, limit and limit - self._count(system + tail))
        usage, failure = self._rewrite(preview)
        rows = preview.rows
        # A bridge would run into a reply that follows it.
        new = to_messages(
            rows[:-1] if tail and tail[0]["role"] == "assistant" and rows[-1].kind is Kind.BRIDGE else rows
        )
        self._past, self._stand_in = past + recent, new
        result = checked(system + new + tail)
        summary, after = summary_text(preview.draft), self._count(result)
        notices = list(preview.notices)
        if any(message["role"] == "system" for message in recent):
            notices.append("System messages from inside the history are not carried over. Pin those that still hold.")
        return Compacted(_typed(result), summary, before, after, preview.findings, notices, usage, failure)

    def _conversation(self, past: list[Message], recent: list[Message]) -> Conversation:
        conversation = from_messages(past + recent, self.model)
        if not past or not recent:
            return conversation
        at = len(from_messages(past).rows)
        context = [row for row in conversation.context if row.number > at]
        return replace(conversation, context=context, compactions=[Compaction("", "auto", "", at, [], [])])

    def _drafted(self, conversation: Conversation, free: int | None) -> Preview:
        choices, options, room = Choices(list(self.pins)), self.options, 0
        if free is not None:
            fit = fitting(conversation, options, choices, free, self.client is not None)
            options, room = fit.options, fit.room
            choices.pins += [Pin.of(fit.pin)] if fit.pin else []
        draft = engine.compact(conversation, options, choices)
        draft.budget = room or draft.budget
        return Preview(draft, conversation, choices, Surroundings(), measure(conversation))

    def _rewrite(self, preview: Preview) -> tuple[Usage | None, NinefoldError | None]:
        if self.client is None:
            return None, None
        from ninefold.models.api import ApiRoute

        rewrite = None
        try:
            rewrite = plan_rewrite(preview, self.model or DEFAULT_MODEL)
            rewrite.window = self.window or rewrite.window
            written = rewrite.run(ApiRoute(self.client))
            preview.draft = merged(preview, written.texts, written.model)
        except NinefoldError as error:
            return rewrite.used if rewrite else None, error
        preview.draft.notices += written.notices
        return written.usage, None

    def _count(self, messages: Sequence[Message]) -> int:
        return count_tokens(messages, model=self.model)


def _said(messages: Sequence[Message]) -> list[str]:
    """Without the cache marks that a caller may move about."""
    return [row.text for row in from_messages(messages).rows]


def _typed(messages: list[Message]) -> "list[MessageParam]":
    return messages  # type: ignore[return-value]

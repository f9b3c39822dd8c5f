"""The check before each request of an agent loop."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from operator import eq
from typing import TYPE_CHECKING, Any, cast, overload

from ninefold.compaction.draft import Options
from ninefold.conversation.builder import reply_of
from ninefold.conversation.messages import Message
from ninefold.conversation.rows import text_of
from ninefold.errors import NinefoldError
from ninefold.library.compaction import Compacted, Summariser, notes
from ninefold.library.fitting import THRESHOLD
from ninefold.library.lists import (
    Messages,
    System,
    checked,
    count_tokens,
    overhead_of,
    plain,
    tail_start,
    without_thinking,
)
from ninefold.models.transcript import ends
from ninefold.tokens.windows import window_of

if TYPE_CHECKING:
    from anthropic import Anthropic
    from anthropic.types import MessageParam, Usage
    from anthropic.types.beta import BetaMessageParam, BetaUsage

MARGIN = 0.98  # What was added since the last usage is only an estimate.


class AutoCompactor:
    """Call `fit` before each request and `record` after it. One instance serves one conversation.

    It compacts at `threshold` of the window, or sooner if a reply of `max_tokens` would not fit otherwise. It is
    offline unless `client` is given.
    """

    def __init__(
        self,
        model: str,
        *,
        window: int | None = None,
        threshold: float = THRESHOLD,
        max_tokens: int = 0,
        system: System = "",
        tools: Messages = (),
        client: "Anthropic | None" = None,
        focus: str = "",
        pins: Iterable[str] = (),
        keep_turns: int = 0,
    ) -> None:
        self.model, self.window = model, window or window_of(model)
        self.compact_at = min(int(self.window * threshold), int((self.window - max_tokens) * MARGIN))
        self._overhead = overhead_of(system, tools, model)
        if not 0 < threshold <= 1 or self.compact_at <= self._overhead:
            cause = f"A window of {self.window:,} tokens leaves no room at a threshold of {threshold}."
            raise NinefoldError(cause, "Give a threshold from 0 to 1, a larger window or a smaller max_tokens.")
        self.compactions = 0
        self.last: Compacted | None = None
        self._summariser = Summariser(model, Options(focus=focus), notes(pins), keep_turns, client)
        self._sent: list[Mapping[str, Any]] = []  # What `fit` last returned.
        self._taken = self._written = 0  # Its tokens, and those of the reply to it.

    def tokens(self, messages: Messages) -> int:
        """The last recorded usage plus an estimate of what has changed since. Only that part is counted."""
        listed, sent = list(messages), self._sent
        if not sent or len(listed) < len(sent):
            return self._overhead + self._count(listed)
        # From the last reply that both lists share, so that a result is counted with its call.
        start = next((i for i in reversed(range(_shared(listed, sent))) if _is_reply(sent[i])), 0)
        total = self._taken + self._count(listed[start:]) - self._count(sent[start:])
        reply = listed[len(sent) : len(sent) + 1]
        if self._written and reply and _is_reply(reply[0]):
            total += self._written - self._count(reply)
        return max(total, self._overhead)

    def record(self, usage: "Usage | BetaUsage | Mapping[str, Any]") -> None:
        """Give it the usage of the response to the messages that `fit` last returned."""
        reply = reply_of("", self.model, plain(usage))
        if reply.input and self._sent:
            self._taken, self._written = reply.input, reply.output

    @overload
    def fit(self, messages: "list[MessageParam]") -> "list[MessageParam]": ...  # type: ignore[overload-overlap, unused-ignore]
    @overload
    def fit(self, messages: "list[BetaMessageParam]") -> "list[BetaMessageParam]": ...
    @overload
    def fit(self, messages: Messages) -> "list[MessageParam]": ...
    def fit(self, messages: Messages) -> list[Any]:
        """The messages as they are while they fit, else compacted. Go on with the list that it returns."""
        listed = list(messages)
        if (total := self.tokens(listed)) >= self.compact_at:
            listed = list(self._compacted(listed, total))
            total = self._overhead + self._count(listed)
        # Callers add to their last message in place.
        self._sent, self._taken, self._written = listed[:-1] + plain(listed[-1:]), total, 0
        return listed

    def _compacted(self, messages: list[Mapping[str, Any]], total: int) -> list[Message]:
        # Where the server counts more than we do, aim that much lower.
        trust = min(1, (self._overhead + self._count(messages)) / total)
        limit = int(self.compact_at * trust) - self._overhead
        limit, copies = max(limit, 1), checked(messages)
        self._shortened(copies[tail_start(copies) :], limit)  # If this cannot fit, no model is paid for a summary.
        summariser = replace(self._summariser, window=int(self.window * trust))
        result = summariser.compact(copies, limit)
        fitted = self._shortened(checked(result.messages), limit)
        self._summariser, after = summariser, self._count(fitted)
        cut = ["The last tool results were shortened to fit."] * (after < result.after)
        self.last = replace(result, messages=cast(Any, list(fitted)), after=after, notices=result.notices + cut)
        self.compactions += bool(result.summary)
        return fitted

    def _shortened(self, messages: list[Message], limit: int) -> list[Message]:
        """With tool results cut until they are under `limit`, or as near to it as they can get."""
        fitted, keep = messages, 4 * limit
        while (size := self._count(fitted)) >= limit and keep > 200:
            keep = keep * 2 // 3
            fitted = without_thinking(_with_short_results(message, keep) for message in messages)
        if self._overhead + size >= self.window:
            cause = f"What has to stay last does not fit in the window of {self.window:,} tokens."
            raise NinefoldError(cause, "Send a shorter message, or use a model with a larger window.")
        return fitted

    def _count(self, messages: Messages) -> int:
        return count_tokens(messages, model=self.model)


def _is_reply(message: Mapping[str, Any]) -> bool:
    """The SDK's response object may stand for its message."""
    return bool((message["role"] if isinstance(message, Mapping) else plain(message)["role"]) == "assistant")


def _shared(one: Sequence[object], other: Sequence[object]) -> int:
    """How many messages both lists start with."""
    return sum(takewhile(bool, map(eq, one, other)))


def _with_short_results(message: Message, keep: int) -> Message:
    if isinstance(message["content"], str):
        return message
    content = [
        {**block, "content": ends(text, keep)}
        if block["type"] == "tool_result" and len(text := _readable(block.get("content"))) > keep
        else block
        for block in message["content"]
    ]
    return {**message, "content": content}


def _readable(content: object) -> str:
    """With the text of documents and search results."""
    match content:
        case list():
            return "\n".join(map(_readable, content))
        case {"content": inner} | {"source": {"content": inner} | {"type": "text", "data": inner}}:
            return _readable(inner)
    return text_of([content] if isinstance(content, dict) else content)

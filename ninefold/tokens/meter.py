"""How full a context is: the agent's last recorded usage, plus an estimate of what came after it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from ninefold.conversation.history import Conversation
from ninefold.conversation.rows import FROM_COMPACTION, Kind, Reply, Row
from ninefold.tokens.counter import Counter, counter_for, forgets_thinking

SHARES = ("overhead", "summary", "you", "replies", "thinking", "calls", "results", "notes")
_SHARE_OF = {
    Kind.PROMPT: "you",
    Kind.REPLY: "replies",
    Kind.THINKING: "thinking",
    Kind.CALL: "calls",
    Kind.NOTE: "notes",
    **dict.fromkeys(FROM_COMPACTION, "summary"),
}


@dataclass(frozen=True)
class Limits:
    window: int
    compact_at: int  # Where the agent compacts by itself.
    assumed: bool = True


@dataclass(frozen=True)
class Meter:
    shares: dict[str, int]  # By the names in SHARES. They add up to the total.
    rows: dict[str, int]  # By row id. With the overhead, these add up to the total too.
    estimated: bool  # Whether any of the total is. Its split always is.

    @property
    def total(self) -> int:
        return sum(self.shares.values())

    @property
    def overhead(self) -> int:
        return self.shares["overhead"]

    @property
    def history(self) -> int:
        return self.total - self.overhead


def anchor(conversation: Conversation) -> Reply | None:
    """The last reply whose usage describes this context. It needs no vocabulary, so a first screen can show it."""
    return next(reversed(_anchors(conversation)), None)


def measure(conversation: Conversation) -> Meter:
    counter, context = counter_for(conversation.model), conversation.context
    overhead = _overhead(conversation, counter)
    last = anchor(conversation)
    if last is None:
        return estimate(context, counter, overhead)
    # Two figures for each row, its own and its result's; each was either sent to that reply or came later.
    figures = [figure for row in context for figure in counter.parts(row)]
    cut = 2 * next(index for index, row in enumerate(context) if row.reply is last)
    overhead = min(overhead, last.input) if cut else last.input
    forgets = forgets_thinking(conversation.model)
    if forgets:
        _without_old_thinking(figures, context[: cut // 2])
    figures[:cut] = _scaled(figures[:cut], last.input - overhead)
    written = [2 * index for index, row in enumerate(context) if row.reply is last]
    if last.output:
        for index, figure in zip(written, _scaled([figures[index] for index in written], last.output), strict=True):
            figures[index] = figure
    if forgets:
        _without_old_thinking(figures, context)
    return _meter(context, figures, overhead, overhead + sum(figures) != last.input + last.output)


def estimate(rows: Sequence[Row], counter: Counter, overhead: int) -> Meter:
    """For a context that no model has been sent yet."""
    return _meter(rows, [figure for row in rows for figure in counter.parts(row)], overhead, True)


def _without_old_thinking(figures: list[int], rows: Sequence[Row]) -> None:
    turn = max((index for index, row in enumerate(rows) if row.kind is Kind.PROMPT), default=0)
    for index, row in enumerate(rows[:turn]):
        if row.kind is Kind.THINKING:
            figures[2 * index] = 0


def _anchors(conversation: Conversation) -> list[Reply]:
    # Replies that a compaction kept still carry the usage of the old context.
    start = conversation.compactions[-1].at if conversation.compactions else 0
    return _recorded(conversation.context, start)


def _recorded(rows: Sequence[Row], after: int) -> list[Reply]:
    return [row.reply for row in rows if row.reply and row.reply.input and row.number > after]


def _overhead(conversation: Conversation, counter: Counter) -> int:
    """What the first request held beyond its rows. After a compaction, agents also add files that they do not log."""
    opening = next((row.reply for row in conversation.rows if row.reply and row.reply.input), None)
    if conversation.headless and conversation.compactions:
        opening = None  # It was sent history that the record does not hold, and that is gone now.
    candidates = [(conversation.rows, opening), (conversation.context, next(iter(_anchors(conversation)), None))]
    for earlier, later in pairwise(conversation.compactions[-4:]):
        candidates.append((later.before, next(iter(_recorded(later.before, earlier.at)), None)))
    unexplained = []
    for rows, reply in candidates:
        if reply:
            cut = next(index for index, row in enumerate(rows) if row.reply is reply)
            unexplained.append(reply.input - counter.rows(row for row in rows[:cut] if not row.rewound))
    return max(0, min(unexplained, default=conversation.overhead))


def _scaled(figures: list[int], total: int) -> list[int]:
    """Whole numbers in the same proportions that add up to exactly `total`."""
    whole = sum(figures)
    if not whole:
        return [total, *figures[1:]][: len(figures)]
    edges = [0, *(running * total // whole for running in accumulate(figures))]
    return [end - start for start, end in pairwise(edges)]


def _meter(rows: Sequence[Row], figures: list[int], overhead: int, estimated: bool) -> Meter:
    shares = dict.fromkeys(SHARES, 0) | {"overhead": overhead}
    weights = {}
    for row, own, result in zip(rows, figures[::2], figures[1::2], strict=True):
        shares[_SHARE_OF[row.kind]] += own
        shares["results"] += result
        weights[row.id] = own + result
    return Meter(shares, weights, estimated)

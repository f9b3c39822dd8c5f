"""Offers what happened: what was asked for, how each turn ended, and what was said about the focus."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ninefold.conversation.rows import Act, Kind, Row, Topic
from ninefold.summary.facts.gist import digest, gist
from ninefold.summary.facts.prose import excerpt, hits, plain, quoted_start, sentences, states, width
from ninefold.summary.facts.rules import PASTE
from ninefold.summary.facts.words import Words
from ninefold.summary.page import GOAL, STATE, Ages, Offer

MOST_TURNS = 500
MOST_ON_FOCUS = 60


def goal(history: Sequence[Row], words: Sequence[Words], recorded: bool) -> Iterator[Offer]:
    """The first request, the latest, and those between that led to most work. `recorded` says that section 6 exists."""
    requests = [message for message in words if message.telling] or list(words)
    work = {
        index: after.number - message.number
        for index, (message, after) in enumerate(pairwise(requests))
        if index and message.instructs
    }
    chosen = {index: 0.9 / (1 + rank / 2) for rank, index in enumerate(sorted(work, key=lambda i: -work[i])[:4])}
    if work and not requests[-1].instructs:  # The last message is a remark or a question on the task before it.
        chosen[max(work)] = 3
    for index, worth in (chosen | {0: 6, len(requests) - 1: 6.5} if requests else {}).items():
        message, latest = requests[index], index == len(requests) - 1
        label = "The user's latest request" if latest else "The user then asked" if index else "The user began with"
        place, head = (1, index, ""), f"- #{message.number} {label}:"
        yield Offer(GOAL, place, f"{head} {excerpt(message.request, 220)}", worth)
        if latest and not recorded:
            yield Offer(GOAL, place, f"{head}\n{quoted_start(message.text, PASTE)}", 6.4)
    # Tasks that came in the user's role, but that an agent wrote.
    given = [row for row in history if _task(row)]
    for age, row in enumerate(reversed(given[-4:])):
        what = "The plan, as the agent wrote it" if row.tool or row.topic else "A task that another agent gave"
        for limit, worth in ((350, 6), (1_200, 1.1), (6_000, 0.3)):
            text = f"- #{row.number} {what}:\n{quoted_start(_task(row), limit)}"
            yield Offer(GOAL, (2, row.number, ""), text, worth / (1 + 5 * age))


def outcomes(history: Sequence[Row], age: Ages, skip: set[int]) -> Iterator[Offer]:
    """The reply that ended each turn and each subagent's report: briefly, or at length if there is room."""
    ended: list[tuple[Row, str]] = []
    last: Row | None = None
    answer = "Earlier, the agent replied"
    for row in history:
        if row.kind is Kind.PROMPT:
            ended += [(last, answer)] if last else []
            answer = f"Earlier, the agent answered #{row.number}"
        if row.tool and row.tool.act is Act.DELEGATE and not row.tool.failed and len(row.tool.output) > 600:
            ended.append((row, "Earlier, a subagent reported"))
        if row.kind in (Kind.PROMPT, Kind.REPLY, Kind.CALL):
            last = row if row.kind is Kind.REPLY else None
    for row, label in [*ended, *([(last, answer)] if last else [])][-MOST_TURNS:]:
        text = row.tool.output if row.tool else row.text
        if row.number in skip or width(short := gist(text, 260)) < 40 or short.endswith(":"):
            continue
        place, worth = (9, -row.number, ""), age(row.number) * (0.6 if row.tool else 1)
        yield Offer(STATE, place, f"- #{row.number} {label}: {excerpt(short, 560)}", 1.6 * worth)
        for limit, share in ((900, 0.6), (2_500, 0.3)):
            if width(text) > limit / 3:
                yield Offer(STATE, place, f"- #{row.number} {label}:\n{digest(text, limit)}", share * worth)


def on_focus(history: Sequence[Row], focus: set[str], age: Ages) -> Iterator[Offer]:
    """Whatever the agent said about the focus, though it was neither a decision nor an outcome."""
    found = 0
    for row in reversed(history):
        if row.kind is Kind.REPLY and found < MOST_ON_FOCUS and hits(focus, row.text):
            about = [part for part in sentences(plain(row.text)) if hits(focus, part) and states(part)]
            if best := sorted(about, key=lambda part: -hits(focus, part))[:3]:
                found += 1
                said = " … ".join(sorted(best, key=about.index))
                text = f"- #{row.number} On the focus, the agent said: {excerpt(said, 600)}"
                yield Offer(STATE, (8, row.number, ""), text, 0.6 * age(row.number))


def _task(row: Row) -> str:
    if row.tool:
        return row.tool.plan if not row.tool.failed else ""
    written = row.kind is Kind.PROMPT and (row.topic is Topic.PLAN or (row.label and not row.said))
    return row.text if written else ""

"""Offers what happened: the goal, the decisions, the problems and how each turn ended."""

import re
from collections.abc import Iterator, Sequence

from ninefold.conversation.rows import Act, Kind, Row, Topic
from ninefold.summary.facts.failures import Failure, command_of
from ninefold.summary.facts.prose import CAUSE, REASON, ends, excerpt, gist, is_chatter, is_question, sentences, width
from ninefold.summary.facts.words import Words
from ninefold.summary.page import DECISIONS, GOAL, PROBLEMS, STATE, Offer
from ninefold.text import one_line, quote

MOST_REPLIES = 1_500
_LOOKING = re.compile(
    r"(?i)\b(?:let me|let's|i'll|i need to) (?:\w+ )?(?:check|look|read|see|verify|run|search|find|try)\b"
    r"|\bi['’]m (?:\w+ )?(?:checking|looking|reading|verifying|r?e?running|searching|inspecting|pulling|waiting)\b"
)
_CHOICE = re.compile(
    r"(?i)\b(?:instead of|rather than|decided|go with|stick with|let['’]?s (?:use|keep|not|drop|do)|option \w\b)"
    r"|决定|改用|采用|就用|而不是|ではなく|にします|にしましょう|でいきま|採用"
)


class Ages:
    """Makes older rows worth less, but never nothing."""

    def __init__(self, history: Sequence[Row]) -> None:
        self._last = history[-1].number if history else 0

    def __call__(self, number: int) -> float:
        return 0.25 + 0.75 / (1 + max(0, self._last - number) / 80)


def quoted_start(text: str, limit: int) -> str:
    """As many whole lines as fit, under quote marks."""
    text = text.strip()
    if len(text) > limit:
        lines = text[:limit].rpartition("\n")[0]
        text = f"{lines if len(lines) > limit // 2 else text[:limit]} …"
    return quote("\n".join(line for line in text.splitlines() if line.strip()))


def goal(history: Sequence[Row], words: Sequence[Words]) -> Iterator[Offer]:
    requests = [message for message in words if message.telling] or list(words)
    labels = {0: "The user began with", len(requests) - 2: "Then asked", len(requests) - 1: "The user's latest request"}
    for index, label in labels.items():
        if 0 <= index < len(requests) and (index or len(requests) != 2):
            message = requests[index]
            worth = 1.2 if label == "Then asked" else 6
            yield Offer(GOAL, (1, index, ""), f"- #{message.number} {label}: {excerpt(message.text, 200)}", worth)
    if len(requests) == 2:
        yield Offer(GOAL, (1, 0, ""), f"- #{requests[0].number} The user began with: {excerpt(requests[0].text)}", 6)
    # Tasks that came in the user's role, but that an agent wrote.
    given = [row for row in history if _task(row)]
    for age, row in enumerate(reversed(given[-4:])):
        what = "The plan, as the agent wrote it" if row.tool or row.topic else "The task, as another agent gave it"
        for limit, worth in ((350, 6), (1_200, 1.1), (6_000, 0.3)):
            text = f"- #{row.number} {what}:\n{quoted_start(_task(row), limit)}"
            yield Offer(GOAL, (2, row.number, ""), text, worth / (1 + 5 * age))


def decisions(history: Sequence[Row], words: Sequence[Words], age: Ages, told: set[int]) -> Iterator[Offer]:
    """`told` holds the replies that are offered elsewhere."""
    for message in words:
        for sentence in sentences(message.text) if len(message.text) < 2_000 else ():
            if _CHOICE.search(sentence) and not is_question(sentence):
                text = f"- #{message.number} The user decided: {excerpt(sentence, 240)}"
                yield Offer(DECISIONS, (0, message.number, sentence), text, 1.2 * age(message.number))
    for row in history:
        if row.tool and row.asked and row.said:
            text = f"- #{row.number} The user chose: {excerpt(row.said)}\n  asked: {excerpt(row.asked, 240)}"
            yield Offer(DECISIONS, (0, row.number, ""), text, 0.9 * age(row.number))
        elif row.tool and row.tool.refused and row.tool.act in (Act.RUN, Act.EDIT, Act.PLAN):
            subject = command_of(row) if row.tool.act is Act.RUN else f"{row.tool.act} {one_line(row.text[-70:])}"
            why = f"\n  the user said: {excerpt(row.said, 120)}" if row.said else ""
            text = f"- #{row.number} Refused, so not done: {subject}{why}"
            yield Offer(DECISIONS, (0, row.number, ""), text, (1.1 if why else 0.7) * age(row.number))
    seen = set()
    for row in [row for row in history if row.kind is Kind.REPLY and row.number not in told][::-1][:MOST_REPLIES]:
        parts = [part.replace("**", "") for part in sentences(row.text)]
        cued = [i for i, part in enumerate(parts) if _states(part) and (REASON.search(part) or CAUSE.search(part))]
        for rank, index in enumerate(cued[:4]):
            sentence = parts[index]
            if sentence.endswith((":", "：")) or width(sentence) < 60:
                sentence = " … ".join(parts[index : index + 2])
            if sentence not in seen:
                seen.add(sentence)
                section, label = (PROBLEMS, "found") if CAUSE.search(sentence) else (DECISIONS, "reasoned")
                text = f"- #{row.number} The agent {label}: {excerpt(sentence, 320)}"
                yield Offer(section, (0, row.number, f"{index:03}"), text, 1.7 * age(row.number) / (1 + rank))


def problems(found: Sequence[Failure], age: Ages) -> Iterator[Offer]:
    seen = set()
    for failure in reversed(found[-300:]):
        if failure.open or not (failure.passed or failure.edited) or failure.errors[0] in seen:
            continue
        seen.add(failure.errors[0])
        lines = [failure.item]
        said = [part for row in failure.replies for part in sentences(row.text) if _states(part)]
        if cause := next(filter(CAUSE.search, said), said[0] if said else ""):
            lines.append(f"  the agent: {excerpt(cause.replace('**', ''), 240)}")
        fix = [f"edited {', '.join(failure.edited)}"] if failure.edited else []
        lines.append("  then " + "; ".join(fix + [f"passed in #{failure.passed}"] * bool(failure.passed)))
        worth = (1.5 if failure.edited else 0.7) * (1 if failure.passed else 0.6) * age(failure.row.number)
        yield Offer(PROBLEMS, (0, failure.row.number, ""), "\n".join(lines), worth)


def outcomes(history: Sequence[Row], age: Ages, skip: set[int]) -> Iterator[Offer]:
    """The reply that ended each turn and each subagent's report: briefly, or at length if there is room."""
    ended: list[Row] = []
    last: Row | None = None
    for row in history:
        if row.kind is Kind.PROMPT and last:
            ended.append(last)
        if row.tool and row.tool.act is Act.DELEGATE and not row.tool.failed and len(row.tool.output) > 600:
            ended.append(row)
        if row.kind in (Kind.PROMPT, Kind.REPLY, Kind.CALL):
            last = row if row.kind is Kind.REPLY else None
    for row in ([*ended, last] if last else ended)[-MOST_REPLIES // 3 :]:
        text = ends(row.tool.output if row.tool else row.text)
        if row.number in skip or width(short := gist(text, 260)) < 30 or short.endswith(":"):
            continue
        head = f"- #{row.number} {'A subagent reported' if row.tool else 'The agent replied'}:"
        place, worth = (9, -row.number, ""), age(row.number) * (0.6 if row.tool else 1)
        yield Offer(STATE, place, f"{head} “{short}”", 1.6 * worth)
        if len(text) > 400:
            yield Offer(STATE, place, f"{head}\n{quoted_start(text, 1_000)}", 0.45 * worth)
        if len(text) > 1_000:
            yield Offer(STATE, place, f"{head}\n{quoted_start(text, 3_000)}", 0.2 * worth)


def _task(row: Row) -> str:
    if row.tool:
        return row.tool.plan if not row.tool.failed else ""
    written = row.kind is Kind.PROMPT and (row.topic is Topic.PLAN or (row.label and not row.said))
    return row.text if written else ""


def _states(sentence: str) -> bool:
    return width(sentence) > 35 and not (is_chatter(sentence) or is_question(sentence) or _LOOKING.search(sentence))

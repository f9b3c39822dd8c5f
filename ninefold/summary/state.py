"""Offers where the work stands, and the next steps, each with the quote that supports it."""

import re
from collections.abc import Iterator, Sequence

from ninefold.conversation.rows import Act, Kind, Row, Todo
from ninefold.summary.facts import shell
from ninefold.summary.facts.failures import Failure, command_of, has_failed, is_check, output_lines
from ninefold.summary.facts.files import relative
from ninefold.summary.facts.prose import excerpt, gist, is_question, sentences
from ninefold.summary.facts.words import Question, Words
from ninefold.summary.page import NEXT, STATE, Offer
from ninefold.summary.story import quoted_start

ESSENTIAL = 5  # Offers worth this much get their space before the file list.
_INTENT = re.compile(
    r"(?i)\b(?:let me(?! know)|i'll|i will|i need to|i'm going to|now i|next,? i)\b"
    r"|接下来|我来|让我|现在我|次に|これから"
)
_LEFT = re.compile(
    r"(?i)\b(?:next steps?|still (?:need|to do|missing|open)|remaining (?:work|steps?|tasks?)|not yet|follow-up"
    r"|you(?:'ll| will) need to|(?:haven't|have not|did not|didn't) (?:run|test|commit|push)\w*)\b"
    r"|下一步|还需要|尚未|待办|残り|未対応|次のステップ"
)
_VERBS = {Act.READ: "read", Act.EDIT: "edited", Act.SEARCH: "searched for", Act.FETCH: "fetched", Act.RUN: "ran"}


def last_reply(history: Sequence[Row]) -> Row | None:
    """The reply that ended the conversation. None if it stops in the middle of a turn."""
    last = next(
        (row for row in reversed(history) if row.said or row.kind in (Kind.PROMPT, Kind.REPLY, Kind.CALL)), None
    )
    return last if last and last.kind is Kind.REPLY else None


def todo_item(todo: Todo, history: Sequence[Row]) -> tuple[int, str]:
    """The row that set a to-do, and its item."""
    rows = (row for row in history if row.tool and row.tool.todos and any(t.text == todo.text for t in row.tool.todos))
    number = next((row.number for row in rows), 0)
    status = "In progress" if todo.status == "in_progress" else "To do"
    return number, f"- {f'#{number} ' if number else ''}{status}: {excerpt(todo.text, 300)}"


def state(
    history: Sequence[Row],
    failures: Sequence[Failure],
    questions: Sequence[Question],
    project: str,
    beside: str,
    goes_on: bool,
) -> Iterator[Offer]:
    """`goes_on` says that later turns follow the summary whole."""
    start = max((index for index, row in enumerate(history) if row.kind is Kind.PROMPT), default=0)
    ended = last_reply(history)
    replies = [row for row in history[start:] if row.kind is Kind.REPLY and row.text.strip()][-3:]
    for age, row in enumerate(reversed(replies[-1:] if ended else replies)):
        head, place = f"- #{row.number} The agent {'replied' if ended else 'said'}:", (0, row.number, "")
        if row is ended and row.text.strip()[:200] in beside:
            yield Offer(STATE, place, f"- #{row.number} The last turn is complete; its reply follows this summary.", 7)
        elif short := gist(row.text, 300):
            yield Offer(STATE, place, f"{head} “{short}”", (7, 1.8, 1.2)[age])
            if len(row.text) > 400:
                yield Offer(STATE, place, f"{head}\n{quoted_start(row.text, 1_200)}", 1.3 / (1 + age))
                yield Offer(STATE, place, f"{head}\n{quoted_start(row.text, 4_000)}", 0.4 / (1 + age))
    if goes_on and history:
        text = f"- #{history[-1].number} is the last message summarised; the later ones follow in full."
        yield Offer(STATE, (-1, 0, ""), text, 9)
    still = [failure for failure in failures if failure.open]
    for failure in still:
        yield Offer(STATE, (2, failure.row.number, ""), failure.item, 8)
    for question in questions:
        yield Offer(STATE, (3, question.number, question.text), question.item, 8)
    yield from _last_calls(history, start, {failure.row.number for failure in still}, project, bool(ended))


def next_steps(
    history: Sequence[Row],
    words: Sequence[Words],
    failures: Sequence[Failure],
    questions: Sequence[Question],
    todos: Sequence[Todo],
    goes_on: bool,
) -> Iterator[Offer]:
    listed = next((row.number for row in reversed(history) if row.tool and row.tool.todos), 0)
    since = sum(row.kind is Kind.PROMPT and row.number > listed for row in history)
    if todos and listed and since >= 3:
        text = f"- #{listed} The to-dos below were last updated {since} turns ago; check before acting on them."
        yield Offer(NEXT, (3, -1, ""), text, 7.6)
    for index, todo in enumerate(todos):
        yield Offer(NEXT, (3, index, ""), todo_item(todo, history)[1], 7.5)
    if goes_on:  # The turns that are kept say what comes next.
        return
    ended = last_reply(history)
    request = next((message for message in reversed(words[-2:]) if message.telling), words[-1] if words else None)
    if request and history and not ended:
        text = f"- #{request.number} Finish the request that was under way: {excerpt(request.text, 160)}"
        yield Offer(NEXT, (0, 0, ""), text, 9)
    for question in questions[-1:]:
        text = f"- #{question.number} Wait for the user's answer to {excerpt(question.text, 100)}"
        yield Offer(NEXT, (0, 1, ""), text, 6)
    for failure in [failure for failure in failures if failure.open and is_check(failure.row.text)][-2:]:
        step = "Run again to see whether this is fixed" if failure.edited else "Fix"
        text = f"- #{failure.row.number} {step}: {excerpt(failure.errors[0], 100)}"
        yield Offer(NEXT, (2, failure.row.number, ""), text, 5)
    reply = next((row for row in reversed(history) if row.kind in (Kind.REPLY, Kind.PROMPT)), None)
    if reply and reply.kind is Kind.REPLY:
        parts = sentences(reply.text)
        cued = [
            i for i, part in enumerate(parts) if (_LEFT if ended else _INTENT).search(part) and not is_question(part)
        ]
        for index in cued[-2:] if ended else cued[-1:]:
            said = " … ".join(parts[index : index + (3 if len(parts[index]) < 30 else 1)])
            label = "The agent left open" if ended else "The agent's last stated step"
            yield Offer(NEXT, (1, index, ""), f"- #{reply.number} {label}: {excerpt(said, 240)}", 5)
        if ended and not (cued or todos or questions or any(failure.open for failure in failures)):
            yield Offer(NEXT, (4, 0, ""), f"- #{ended.number} answered the last request, and nothing is pending.", 5)


def _last_calls(history: Sequence[Row], start: int, told: set[int], project: str, ended: bool) -> Iterator[Offer]:
    recent = [row for row in history[-200:] if row.tool and not row.tool.refused and row.number not in told]
    runs = [row for row in recent if row.tool and row.tool.act is Act.RUN and shell.doing(row.text)]
    edits = [row.number for row in recent if row.tool and row.tool.changes and not row.tool.failed]
    check = next((row for row in reversed(runs) if is_check(row.text)), None)
    for age, row in enumerate(reversed([row for row in runs if row is check or row in runs[-3:]])):
        assert row.tool
        outcome = "no result yet" if not row.tool.answered else "failed" if has_failed(row) else "succeeded"
        stale = "; files were edited since" if row is check and edits and edits[-1] > row.number else ""
        place, worth = (1, row.number, ""), 5 if row is check or not age else 1.5 / age
        yield Offer(STATE, place, f"- #{row.number} Ran {command_of(row)}: {outcome}{stale}", worth)
        if lines := output_lines(row):
            yield Offer(STATE, place, f"  output ends: {excerpt(lines[-1], 120)}", min(worth, 1.4) - 0.01, "output")
    shown = {row.number for row in runs}
    for row in [] if ended else [row for row in history[start:] if row.tool][-3:]:
        assert row.tool
        if row.number not in shown | told and row.tool.act in _VERBS and not row.tool.failed:
            paths = ", ".join(dict.fromkeys(relative(path, project) for path in row.tool.paths[:5]))
            verb = _VERBS[row.tool.act] if row.tool.answered else f"began, with no result yet, to {row.tool.act}"
            yield Offer(STATE, (1, row.number, ""), f"- #{row.number} Just {verb} {paths or command_of(row)}", 2)

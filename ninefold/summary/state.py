"""Offers where the work stands, and the next steps, each with the quote that supports it."""

import re
from collections.abc import Iterator, Sequence

from ninefold.conversation.rows import Act, Kind, Row, Todo
from ninefold.summary.facts import shell
from ninefold.summary.facts.commits import Commit
from ninefold.summary.facts.failures import Failure, checks_in, command_of, has_failed, output_lines, purposes
from ninefold.summary.facts.files import relative
from ninefold.summary.facts.gist import digest, gist
from ninefold.summary.facts.prose import excerpt, is_question, plain, sentences, states, width
from ninefold.summary.facts.words import OFFER, Question, Words
from ninefold.summary.page import NEXT, STATE, Offer
from ninefold.text import one_line

_INTENT = re.compile(
    r"(?i)\b(?:let me(?! know)|i'll|i will|i need to|i'm going to|now i|next,? i)\b"
    r"|接下来|我来|让我|现在我|次に|これから"
)
_LEFT = re.compile(
    r"(?i)\b(?:next steps?|still (?:need|to do|missing|open)|remaining (?:work|steps?|tasks?)|not yet|follow-up"
    r"|you(?:'ll| will) need to|(?:haven't|have not|did not|didn't) (?:run|test|commit|push)\w*)\b"
    r"|下一步|还需要|尚未|待办|残り|未対応|次のステップ"
)
_TALLY = re.compile(r"(?i)\b(?:pass(?:ed)?|failed|ok|success\w*|\d+ (?:errors?|issues?|problems?))\b")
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


def latest_words(history: Sequence[Row], beside: str) -> Iterator[Offer]:
    """How the last turn ended, or what the agent has said in it so far. `beside` need not be said twice."""
    ended = last_reply(history)
    replies = [row for row in _last_turn(history) if row.kind is Kind.REPLY][-30:]
    telling = [ended] if ended else [row for row in replies if any(map(states, sentences(row.text)))][-4:]
    for age, row in enumerate(reversed(telling)):
        head, place = f"- #{row.number} The agent {'replied' if ended else 'said'}:", (0, row.number, "")
        if row is ended and row.text.strip()[:200] in beside:
            yield Offer(STATE, place, f"- #{row.number} The last turn is complete; its reply follows this summary.", 7)
        elif short := gist(row.text, 300):
            yield Offer(STATE, place, f"{head} {excerpt(short, 640)}", (7, 1.8, 1.2, 0.8)[age])
            for limit, worth in ((1_200, 1.3), (4_000, 0.4)) if width(row.text) > 400 else ():
                yield Offer(STATE, place, f"{head}\n{digest(row.text, limit)}", worth / (1 + age))


def state(
    history: Sequence[Row],
    failures: Sequence[Failure],
    questions: Sequence[Question],
    commits: Sequence[Commit],
    project: str,
    goes_on: bool,
) -> Iterator[Offer]:
    """`goes_on` says that later turns follow the summary whole."""
    if goes_on and history:
        text = f"- #{history[-1].number} is the last message summarised; the later ones follow in full."
        yield Offer(STATE, (-1, 0, ""), text, 9)
    still = [failure for failure in failures if failure.open]
    for failure in still:
        yield Offer(STATE, (0, failure.row.number, ""), failure.item, 8)
    for question in questions:
        yield Offer(STATE, (3, question.number, question.text), question.item, 8)
    for commit in commits[-1:]:
        later = (row.tool for row in history if row.number > commit.number and row.tool and not row.tool.failed)
        since = list(dict.fromkeys(relative(change.path, project) for tool in later for change in tool.changes))
        text = f"- #{commit.number} {commit.text}" + f"; edited since: {', '.join(since[-6:])}" * bool(since)
        yield Offer(STATE, (0, commit.number, "commit"), text + " and more" * (len(since) > 6), 2.5)
    told = {failure.row.number for failure in still}
    yield from _last_runs(history, told | {commit.number for commit in commits})
    for row in [] if last_reply(history) else [row for row in _last_turn(history) if row.tool][-3:]:
        assert row.tool
        if row.tool.act is Act.OTHER and row.tool.answered:  # It may have done something that must not be done twice.
            call, result = f"{one_line(row.tool.name, 60)} with {command_of(row, 80)}", excerpt(row.tool.output, 160)
            yield Offer(STATE, (0, row.number, ""), f"- #{row.number} Just called {call}\n  output: {result}", 2.5)
        elif row.tool.act in _VERBS and not (row.tool.failed or (row.tool.act is Act.RUN and shell.doing(row.text))):
            paths = ", ".join(dict.fromkeys(relative(path, project) for path in row.tool.paths[:5]))
            verb = _VERBS[row.tool.act] if row.tool.answered else f"began, with no result yet, to {row.tool.act}"
            yield Offer(STATE, (0, row.number, ""), f"- #{row.number} Just {verb} {paths or command_of(row)}", 2)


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
    stopped = _was_stopped(history)
    if request and history and not ended:
        begun = any(row.role == "assistant" and row.number > request.number for row in history[-200:])
        step = "Still under way" if begun else "Not yet answered"
        step = "The user stopped the work on this, so ask before going on" if stopped else step
        yield Offer(NEXT, (0, 0, ""), f"- #{request.number} {step}: {excerpt(request.request, 120)}", 9)
    for question in questions[-1:]:
        text = f"- #{question.number} Wait for the user's answer to {excerpt(question.text, 100)}"
        yield Offer(NEXT, (0, 1, ""), text, 6)
    for failure in [failure for failure in failures if failure.open and checks_in(failure.row.text)][-2:]:
        step = "Run again to see whether this is fixed" if failure.edited else "Fix"
        text = f"- #{failure.row.number} {step}: {excerpt(failure.errors[0], 140)}"
        yield Offer(NEXT, (2, failure.row.number, ""), text, 5)
    reply = next((row for row in reversed(_last_turn(history)) if row.kind is Kind.REPLY), None)
    steps = list(_stated_steps(reply, bool(ended))) if reply and not stopped else []
    yield from steps
    if ended and not (steps or todos or questions or any(failure.open for failure in failures)):
        yield Offer(NEXT, (4, 0, ""), f"- #{ended.number} The agent's last reply names no next step.", 5)


def _last_turn(history: Sequence[Row]) -> Sequence[Row]:
    return history[next((i for i in reversed(range(len(history))) if history[i].kind is Kind.PROMPT), 0) :]


def _was_stopped(history: Sequence[Row]) -> bool:
    """Whether the last thing that happened is an interruption, or a refusal without a word."""
    for row in reversed(history):
        if row.label == "interrupted" or row.said or row.role == "assistant":
            return not row.said and (row.label == "interrupted" or bool(row.tool and row.tool.refused))
    return False


def _stated_steps(reply: Row, ended: bool) -> Iterator[Offer]:
    parts = sentences(plain(reply.text))
    cues = {"The agent left open": _LEFT, "The agent offered, and the user has not agreed": OFFER}
    for label, cue in (cues if ended else {"The agent's last stated step": _INTENT}).items():
        cued = [i for i, part in enumerate(parts) if cue.search(part) and not is_question(part)]
        for index in cued[-2:] if cue is _LEFT else cued[-1:]:
            announces = ended and (width(parts[index]) < 30 or parts[index].endswith(":"))
            said = " … ".join(parts[index : index + (4 if announces else 1)]).rstrip(":")
            yield Offer(NEXT, (1, index, ""), f"- #{reply.number} {label}: {excerpt(said, 300)}", 5)


def _last_runs(history: Sequence[Row], told: set[int]) -> Iterator[Offer]:
    """The latest run of each of the last few commands. Earlier runs of the same say nothing about now."""
    recent = [row for row in history[-200:] if row.tool and not row.tool.refused]
    edited = max((row.number for row in recent if row.tool and row.tool.changes and not row.tool.failed), default=0)
    seen: set[str] = set()
    runs = [row for row in recent if row.tool and row.tool.act is Act.RUN and shell.doing(row.text)]
    for age, row in enumerate(reversed(runs)):
        assert row.tool
        checks = checks_in(row.text)
        new = (checks or purposes(row.text).keys()) - seen
        seen |= new if row.tool.answered else set()
        if not new or row.number in told or not (checks or age < 3):
            continue
        outcome = "no result yet" if not row.tool.answered else "failed" if has_failed(row) else "succeeded"
        stale = "; files were edited since" if checks and edited > row.number else ""
        place, worth = (0, row.number, ""), 5 if not age or "test" in new else 1.5 if checks else 1.5 / age
        yield Offer(STATE, place, f"- #{row.number} Ran {command_of(row)}: {outcome}{stale}", worth)
        lines = [line for line in output_lines(row)[-8:] if not line.startswith(("{", "}", "[{"))]
        if line := next(filter(_TALLY.search, reversed(lines)), "" if checks else "".join(lines[-1:])):
            yield Offer(STATE, place, f"  output: {excerpt(line, 120)}", min(worth, 1.4) - 0.01, "output")

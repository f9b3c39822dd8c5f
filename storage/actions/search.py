"""Finds messages in every session. Where there are too many, the likeliest of each session are taken."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from ninefold.conversation.rows import Kind, Row
from storage.actions.browse import ORDERS
from storage.store import catalogue, operations, pages
from storage.store.catalogue import Entry
from storage.store.pages import Passage
from storage.store.words import Query
from storage.workspace import Workspace

SHARE = 5  # Hits from one session, when others are waiting for room.
BEFORE, AFTER = 30, 200  # A snippet's characters around the match.
EXCERPT = 3_000
_NEWEST = ORDERS["newest"]
_RANKS = {Kind.PROMPT: 0, Kind.REPLY: 1, Kind.CALL: 2}


@dataclass(frozen=True)
class Hit:
    entry: Entry  # The session that recorded it.
    number: int
    row: Row  # Only its kind, time and speaker.
    snippet: str
    excerpt: str  # More of the message, with its line breaks.
    in_context: bool
    head: Entry  # The session that the line has gone on to with this row in its history, or `entry`.


@dataclass
class Results:
    hits: list[Hit] = field(default_factory=list)
    more: bool = False


def search(
    workspace: Workspace,
    query: Query,
    entries: Iterable[Entry],
    limit: int | None = None,
    admits: Callable[[Entry], bool] = lambda entry: True,
    cancelled: Callable[[], bool] = lambda: False,
) -> Results:
    store, results = workspace.store, Results()
    known = {entry.path: entry for entry in entries}
    candidates = pages.candidates(store, query) if query else {}
    sessions = [known[path] for path in candidates if path in known and admits(known[path])]
    found: list[tuple[Entry, list[Passage]]] = []
    shared = 0
    for entry in sorted(sessions, key=partial(_place, query)):
        matching: list[Passage] = []
        for page in candidates[entry.path]:
            if cancelled():
                return results
            matching += [passage for passage in pages.passages(store, page) if query.matches(passage.text)]
        if matching and limit and shared >= limit:
            results.more = True
            break
        matching.sort(key=partial(_rank, query))
        results.more |= bool(limit and len(matching) > limit)
        found += [(entry, matching[:limit])] if matching else []
        shared += min(len(matching), SHARE)
    found.sort(key=lambda pair: not (query.matches(pair[0].title) or query.is_together(pair[1][0].text)))
    room = limit or sum(len(matching) for _, matching in found)
    spare = max(0, room - shared)
    for entry, matching in found:
        if cancelled():
            break
        count = min(len(matching), SHARE + spare, room)
        spare, room = spare - max(0, count - SHARE), room - count
        results.more |= count < len(matching)
        results.hits += _hits(workspace, query, entry, matching[:count], known)
    return results


def titled(query: Query, entries: Iterable[Entry]) -> list[Entry]:
    """The listed sessions whose title matches, the newest first."""
    return sorted((entry for entry in entries if query and entry.listed and query.matches(entry.title)), key=_NEWEST)


def _place(query: Query, entry: Entry) -> tuple[bool, object]:
    return not query.matches(entry.title), _NEWEST(entry)


def _rank(query: Query, passage: Passage) -> tuple[bool, int, int]:
    return not query.is_together(passage.text), 0 if passage.typed else _RANKS.get(passage.kind, 3), passage.number


def _hits(
    workspace: Workspace, query: Query, entry: Entry, matching: list[Passage], known: dict[str, Entry]
) -> list[Hit]:
    head, inherited = _head(workspace, entry, known)
    contexts = {}
    for path in {entry.path, head.path}:
        details = catalogue.details(workspace.store, path)
        contexts[path] = set(details.context if details else ())
    hits = []
    for passage in sorted(matching, key=lambda passage: passage.number):
        number = passage.number
        holder = head if number <= inherited else entry
        held = number in contexts[holder.path]
        hits.append(Hit(entry, number, passage.outline(), *_around(query, passage.text), held, holder))
    return hits


def _head(workspace: Workspace, entry: Entry, known: dict[str, Entry]) -> tuple[Entry, int]:
    """Where the line has gone from this session, and how many of its rows that one has."""
    if not (log := operations.of_line(workspace.store, entry.line)):
        return entry, 0
    from storage.actions.line import followed

    head = step = known.get(str(followed(entry.path, log)))
    while head and step:
        if step.parent == entry.path:
            return head, step.inherited
        step = known.get(step.parent)
    return entry, 0


def _around(query: Query, text: str) -> tuple[str, str]:
    """The snippet and the excerpt."""
    start, end = query.spans(text, most=1)[0]
    # Counted in bytes, so that the match stays in view after wide characters too.
    left = start - len(text[max(0, start - BEFORE) : start].encode()[-BEFORE:].decode(errors="ignore"))
    right = end + AFTER
    if left and (space := text.find(" ", left, start)) >= 0:
        left = space
    snippet = "…" * bool(left) + " ".join(text[left:right].split()) + "…" * (right < len(text))
    lead = "\n".join(text[max(0, start - 4 * BEFORE) : start].split("\n")[-2:])
    return snippet, "…" * (len(lead) < start) + lead + text[start : end + EXCERPT] + "…" * (end + EXCERPT < len(text))

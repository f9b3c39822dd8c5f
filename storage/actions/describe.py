"""From a session as read to what the catalogue says about it."""

from datetime import datetime
from os.path import isabs

from ninefold.conversation.rows import FROM_COMPACTION, Kind
from ninefold.text import one_line
from ninefold.tokens.meter import anchor
from storage.session import Session
from storage.store.catalogue import Details, Entry
from storage.store.sources import Stamp

PROMPT_LENGTH = 600


def entry_of(session: Session, stamp: Stamp, counted: bool = True) -> Entry:
    """Unless `counted`, a context that no recorded usage describes is left without a size."""
    conversation, transcript = session.conversation, session.transcript
    entry = Entry(str(session.path), session.format.name, session.id, stamp, session.title, conversation.project)
    entry.updated = _timestamp(transcript.updated) or stamp[1] / 1e9
    entry.compactions, entry.subagent, entry.line = len(session.compactions), transcript.subagent, session.line
    entry.window = session.limits.window
    entry.empty = not any(_is_substance(row.kind, row.said) for row in conversation.rows)
    if reply := anchor(conversation):
        entry.tokens = reply.input + reply.output
        last = conversation.context[-1]
        entry.estimated = last.reply is not reply or last.tool is not None or not reply.output
    elif counted and not entry.empty:
        entry.tokens, entry.estimated = session.meter.total, True
    return entry


def details_of(session: Session) -> Details:
    conversation = session.conversation
    history = conversation.history()
    said = [row.said for row in history if row.said and row.kind is Kind.PROMPT]
    prompts = [text for text in said if not text.startswith(("/", "!"))] or said or [""]
    calls = [row.tool for row in reversed(history) if row.tool and not row.tool.failed]
    changed = dict.fromkeys(change.path for call in calls for change in call.changes)
    return Details(
        first=one_line(prompts[0], PROMPT_LENGTH),
        last=one_line(prompts[-1], PROMPT_LENGTH) if prompts[1:] else "",
        changed=sorted(changed, key=lambda path: isabs(path) and not path.startswith(conversation.project)),  # noqa: PTH117
        model=conversation.model,
        compact_at=session.limits.compact_at,
        assumed=session.limits.assumed,
        context=[row.number for row in conversation.context],
    )


def _is_substance(kind: Kind, said: str) -> bool:
    """Agents leave files that hold only their own notes, or a command such as /clear."""
    if kind is Kind.PROMPT:
        return not said.startswith("/") or " " in said
    return kind is Kind.SUMMARY or (kind is not Kind.NOTE and kind not in FROM_COMPACTION)


def _timestamp(time: str) -> float:
    try:
        seconds = datetime.fromisoformat(time).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0
    return seconds if 0 < seconds < 2**33 else 0

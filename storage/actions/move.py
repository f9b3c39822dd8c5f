"""Moves a line on to another session, new or earlier, and logs that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path

import msgspec

from ninefold.compaction.choices import Choices
from ninefold.compaction.draft import Template
from ninefold.conversation.messages import to_messages, validate
from ninefold.conversation.rows import Row
from ninefold.errors import NinefoldError
from ninefold.tokens.counter import counter_for
from storage.actions.load import keep_bytes, keep_session, load_session, load_snapshot
from storage.actions.settle import settle
from storage.actions.standing import accepts_since
from storage.formats.format import Transcript
from storage.processes import uninterrupted
from storage.session import Session, first_words
from storage.store import operations, sources, work
from storage.store.database import now
from storage.store.operations import Operation, Verb
from storage.store.sources import Snapshot
from storage.workspace import Workspace


@dataclass(frozen=True)
class Outcome:
    """The session to continue in."""

    kind: Verb
    session: str
    path: Path
    resume: str
    switch: str  # What to type in the client that is running on the old session, if one is.
    notices: list[str]

    @property
    def headline(self) -> str:
        return {"accept": "Accepted.", "rollback": "Rolled back.", "redo": "Redone."}[self.kind]


@dataclass(frozen=True)
class Kept:
    """A session exactly as the store holds it, whatever its agent adds to the file meanwhile."""

    session: Session
    snapshot: Snapshot


@dataclass(frozen=True)
class Step:
    """What the user asked for."""

    kind: Verb
    log: Sequence[Operation]  # The line's log, as it was when the step was chosen.
    reverses: int | None = None
    compaction: int | None = None
    draft: str = ""
    template: Template | None = None
    repairs: int | None = None


def kept(workspace: Workspace, path: Path, known: Session | None = None) -> Kept:
    stored = sources.latest(workspace.store, path)
    if stored and stored.session:
        snapshot = keep_bytes(workspace, path, stored.format, stored.session)
    else:
        snapshot = keep_session(workspace, known if known and known.path == path else load_session(workspace, path))
    session = load_snapshot(workspace, snapshot, known)
    return Kept(session, msgspec.structs.replace(snapshot, session=session.id))


def move_to_new(workspace: Workspace, source: Kept, rows: Sequence[Row], step: Step, notices: list[str]) -> Outcome:
    """Write `rows` as a new session beside the source."""
    store, session, format = workspace.store, source.session, source.session.format
    validate(to_messages(rows))
    tokens = session.meter.overhead + counter_for(session.conversation.model).rows(rows)
    titled = replace(session.transcript, title=_title(session, work.choices_of(store, session.line)))
    path, data = format.successor(titled, sources.stored_bytes(store, source.snapshot), rows, tokens)
    if not format.owns(session.path):
        path = session.path.with_name(path.name)  # A stranger's folder names and links must not lead us elsewhere.
    target = format.read(path, BytesIO(data))
    written = target.conversation.context
    if list(map(_content, written)) != list(map(_content, rows)):
        cause = "The new session would not read back as previewed."
        raise NinefoldError(cause, "Nothing was written; keep fewer rows.")
    with uninterrupted():
        with store.write():
            operation = _operation(source, sources.keep(store, path, format.name, target.id, BytesIO(data)), step)
            operation.copies = {new.id: row.id for new, row in zip(written, rows, strict=True)}
            operations.begin(store, operation, step.log)
        settle(workspace, operation, session, target)
        return _outcome(step.kind, session, target, notices)


def move_back(workspace: Workspace, source: Kept, target: Session, step: Step, notices: list[str]) -> Outcome:
    """Continue in a session that already exists, and withdraw those that we made from it if they are unused."""
    session = source.session
    operation = _operation(source, keep_session(workspace, target), step)
    operation.withdraws = any(earlier.path == target.path for earlier in session.lineage)
    with uninterrupted():
        operations.begin(workspace.store, operation, step.log)
        settle(workspace, operation, session, target.transcript)
        if operation.withdraws and session.path.exists():
            stays = f"{session.id} is in use, has changed or cannot be removed, so it stays"
            notices = [*notices, f"{stays}: resume by id, not the latest."]
        return _outcome(step.kind, session, target.transcript, notices)


def _title(session: Session, choices: Choices) -> str:
    """A title that was made from a prompt goes with that prompt, if the user drops or rewords it."""

    def made_from(rows: Sequence[Row]) -> str:
        return " ".join(first_words(rows).split())[:100]

    rows, title = session.conversation.rows, session.transcript.title
    changed = (row for row in rows if row.id in choices.dropped or row.id in choices.rewritten)
    outdated = any(title.strip() == made_from([row]).strip() for row in changed)
    return title if title and not outdated else made_from(choices.applied(rows))


def _operation(source: Kept, target: Snapshot, step: Step) -> Operation:
    operation = Operation(step.kind, now(), source.session.line, source.snapshot, target, draft=step.draft)
    operation.reverses, operation.compaction = step.reverses, step.compaction
    operation.template, operation.repairs = step.template, step.repairs
    if step.compaction:
        operation.undoes = accepts_since(source.session, step.compaction, step.log)
    return operation


def _content(row: Row) -> tuple[object, ...]:
    return row.role, row.blocks, row.result


def _outcome(kind: Verb, source: Session, target: Transcript, notices: list[str]) -> Outcome:
    format = source.format
    live = format.is_live(source.transcript)
    if live:
        notices = [*notices, f"{format.agent} is still running on the old session; turns made there stay there."]
    return Outcome(kind, target.id, target.path, format.resume(target), format.switch(target) if live else "", notices)

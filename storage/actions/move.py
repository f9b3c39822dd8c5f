"""Moves a line on to another session, new or earlier, and logs that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path

from ninefold.conversation.messages import to_messages, validate
from ninefold.conversation.rows import Row
from ninefold.errors import NinefoldError
from ninefold.tokens.counter import counter_for
from storage.actions.load import keep_session, load_session, load_snapshot
from storage.actions.settle import settle
from storage.formats.format import Transcript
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


def kept(workspace: Workspace, path: Path) -> Kept:
    known = sources.latest(workspace.store, path)
    if known and path.exists():
        with path.open("rb") as stream:
            snapshot = sources.keep(workspace.store, path, known.format, known.session, stream, path.stat().st_mtime_ns)
    else:
        snapshot = keep_session(workspace, load_session(workspace, path))
    return Kept(load_snapshot(workspace, snapshot), snapshot)


def move_to_new(
    workspace: Workspace,
    source: Kept,
    rows: Sequence[Row],
    kind: Verb,
    *,
    draft: str = "",
    reverses: int | None = None,
    compaction: int | None = None,
) -> Outcome:
    """Write `rows` as a new session beside the source."""
    store, session, format = workspace.store, source.session, source.session.format
    validate(to_messages(rows))
    tokens = session.meter.overhead + counter_for(session.conversation.model).rows(rows)
    allowed = work.choices_of(store, session.line).applied(session.conversation.rows)
    titled = replace(session.transcript, title=session.transcript.title or " ".join(first_words(allowed).split())[:100])
    path, data = format.successor(titled, sources.stored_bytes(store, source.snapshot), rows, tokens)
    target = format.read(path, BytesIO(data))
    written = target.conversation.context
    if list(map(_content, written)) != list(map(_content, rows)):
        raise NinefoldError(
            "The new session would not read back as previewed.", "Nothing was written; keep fewer rows."
        )
    copies = {new.id: row.id for new, row in zip(written, rows, strict=True)}
    with store.write():
        snapshot = sources.keep(store, path, format.name, target.id, BytesIO(data))
        operation = Operation(kind, now(), session.line, source.snapshot, snapshot, copies, reverses, compaction, draft)
        operations.begin(store, operation)
    settle(workspace, operation, session.transcript)
    return _outcome(kind, session, target, [])


def move_back(workspace: Workspace, source: Kept, target: Kept, kind: Verb, reverses: int) -> Outcome:
    """Continue in a session that already exists, and withdraw the one that we made from it if that is unused."""
    session = source.session
    created = operations.creator(workspace.store, session.id)
    withdraws = created is not None and created.source.path == target.snapshot.path
    operation = Operation(
        kind, now(), session.line, source.snapshot, target.snapshot, {}, reverses, withdraws=withdraws
    )
    operations.begin(workspace.store, operation)
    settle(workspace, operation, session.transcript)
    left = f"{session.id} is left in place, because a client has or had it open: resume by id, not the latest session."
    return _outcome(kind, session, target.session.transcript, [left] if withdraws and session.path.exists() else [])


def _content(row: Row) -> tuple[object, ...]:
    return row.role, row.blocks, row.result


def _outcome(kind: Verb, source: Session, target: Transcript, notices: list[str]) -> Outcome:
    format = source.format
    live = format.is_live(source.transcript)
    if live:
        notices = [*notices, f"{format.agent} is still running on the old session; turns made there stay there."]
    return Outcome(kind, target.id, target.path, format.resume(target), format.switch(target) if live else "", notices)

"""A line's log, read: where it stands now, and the contexts that going back would give."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from ninefold.conversation.history import Compaction, Conversation
from ninefold.conversation.rows import Row
from ninefold.text import plural
from storage.actions.load import load_session, load_snapshot
from storage.session import Session
from storage.store import operations
from storage.store.operations import Operation
from storage.store.work import Basis
from storage.workspace import Workspace


@dataclass(frozen=True)
class Event:
    """An entry in the log: one of the agent's compactions, one of our operations, or both."""

    number: int | None  # For `--compaction`; None unless it is a compaction that still stands.
    compaction: Compaction | None
    operation: Operation | None

    @property
    def kind(self) -> str:
        return self.operation.kind if self.operation else self.compaction.trigger if self.compaction else ""

    @property
    def time(self) -> str:
        return self.operation.time if self.operation else self.compaction.time if self.compaction else ""

    @property
    def description(self) -> str:
        if operation := self.operation:
            what = f"of compaction {operation.compaction} " if operation.compaction else ""
            return f"{operation.kind} {what}→ {'new' if operation.copies else 'earlier'} session {operation.target.session}"
        assert self.compaction
        size = f" at {self.compaction.tokens:,} tokens" if self.compaction.tokens else ""
        return f"the agent's {self.kind} compaction{size}, after #{self.compaction.at}"


def followed(path: str, log: Sequence[Operation]) -> Path:
    """Where the operations in `log` lead from this session."""
    for operation in log:
        if operation.source.path == path:
            path = operation.target.path
    return Path(path)


def stranded(workspace: Workspace, session: Session) -> tuple[Operation | None, list[Row]]:
    """The operation that last left this session, if none has come back, and the turns that it gained since."""
    path = str(session.path)
    log = [op for op in operations.of_line(workspace.store, session.line) if path in (op.source.path, op.target.path)]
    if not log or log[-1].source.path != path:
        return None, []
    if not session.path.exists() or session.path.stat().st_size == log[-1].source.size:
        return log[-1], []
    return log[-1], session.conversation.turns_since(load_snapshot(workspace, log[-1].source).conversation.rows)


def line_notices(workspace: Workspace, session: Session) -> list[str]:
    """Says when the user is looking at, or has gone on working in, a session that the line has left."""
    left, turns = stranded(workspace, session)
    if left:
        gained = f", but this one gained {plural(len(turns), 'message')} afterwards" if turns else ""
        return [f"The line moved on to {left.target.session}{gained}."]
    created = operations.creator(workspace.store, session.id)
    if created and (parent := Path(created.source.path)).exists() and parent.stat().st_size != created.source.size:
        turns = stranded(workspace, load_session(workspace, parent))[1]
        if turns:
            return [f"The earlier session {created.source.session} gained {plural(len(turns), 'message')} afterwards."]
    return []


def head(workspace: Workspace, session: Session) -> Session:
    """The session that the line continues in. One that the user went on working in is its own head."""
    left, turns = stranded(workspace, session)
    if left is None or turns:
        return session
    later = [op for op in operations.of_line(workspace.store, session.line) if op.id >= left.id]
    return load_session(workspace, followed(str(session.path), later))


def events(workspace: Workspace, session: Session) -> list[Event]:
    """Oldest first. `session` is the line's head."""
    log = operations.of_line(workspace.store, session.line)
    numbers = {event.id: number for number, event in enumerate(session.compactions, 1)}
    joins = {event.id: event for event in session.conversation.compactions}
    found = [Event(numbers[event.id], event, None) for event in session.compactions if event.native]
    found += [Event(numbers.get(str(op.id)), joins.get(str(op.id)), op) for op in log]
    return sorted(found, key=lambda event: event.time[:23])


def around(workspace: Workspace, session: Session, event: Event) -> tuple[Conversation, Compaction]:
    """The contexts on either side of an event, with the conversation that they belong to."""
    if event.compaction:
        return session.conversation, event.compaction
    operation = event.operation
    assert operation
    source, target = (load_snapshot(workspace, side).conversation for side in (operation.source, operation.target))
    change = Compaction(
        str(operation.id), operation.kind, operation.time, len(source.rows), source.context, target.context
    )
    return source, change


def based(workspace: Workspace, session: Session, basis: Basis) -> Conversation:
    """The session's conversation with the context that `basis` asks for."""
    conversation = session.conversation
    if basis.undo:
        context = conversation.undone(session.compaction(basis.undo))
    elif basis.reverse:
        (operation,) = [op for op in operations.of_line(workspace.store, session.line) if op.id == basis.reverse]
        earlier = load_session(workspace, Path(operation.source.path)).conversation
        context = earlier.context + conversation.turns_since(earlier.rows)
    elif basis.repair and (event := session.compaction(basis.repair)) is not conversation.compactions[-1]:
        context = event.after + conversation.turns_since(conversation.rows[: event.at] + event.after)
    else:
        return conversation
    # No model has seen this context, so none of the recorded usage describes it.
    unseen = Compaction("", "rollback", "", len(conversation.rows), [], [])
    return replace(conversation, context=context, compactions=[*conversation.compactions, unseen])

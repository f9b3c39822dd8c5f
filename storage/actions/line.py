"""A line's log, read: where it stands now, and the contexts that going back would give."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from ninefold.conversation.history import Compaction, Conversation
from ninefold.conversation.messages import to_messages
from ninefold.conversation.rows import Row
from ninefold.errors import NinefoldError
from ninefold.text import plural
from storage.actions.load import load_session, load_snapshot
from storage.actions.standing import undone_ids
from storage.session import Session
from storage.store import operations
from storage.store.operations import Operation
from storage.store.sources import Snapshot, stamp_of
from storage.store.work import Basis
from storage.workspace import Workspace


@dataclass(frozen=True)
class Event:
    """An entry in the log: one of the agent's compactions, one of our operations, or both."""

    number: int | None  # For `--compaction`; None unless it is a compaction behind the line's present session.
    compaction: Compaction | None
    operation: Operation | None
    undone: bool = False  # A later operation has reversed it.

    @property
    def kind(self) -> str:
        return self.operation.kind if self.operation else self.compaction.trigger if self.compaction else ""

    @property
    def time(self) -> str:
        return self.operation.time if self.operation else self.compaction.time if self.compaction else ""

    @property
    def description(self) -> str:
        undone = " (undone)" * self.undone
        if operation := self.operation:
            which = "new" if operation.copies else "earlier"
            return f"{_what(operation)}{undone} → {which} session {operation.target.session}"
        assert self.compaction
        size = f" at {self.compaction.tokens:,} tokens" if self.compaction.tokens else ""
        return f"the agent's {self.kind} compaction{undone}{size}, after #{self.compaction.at}"


def _what(operation: Operation) -> str:
    if operation.repairs:
        return f"repair of compaction {operation.repairs}"
    if operation.kind == "accept":
        return "trim" if operation.template == "trim" else "accept"
    what = f" of compaction {operation.compaction}" if operation.compaction else ""
    return f"{operation.kind}{what}{', trimmed' * (operation.template == 'trim')}"


def followed(path: str, log: Sequence[Operation]) -> Path:
    """Where the operations in `log` lead from this session."""
    for operation in log:
        if operation.source.path == path:
            path = operation.target.path
    return Path(path)


def departure(session: Session, log: Sequence[Operation]) -> list[Operation]:
    """The operations that have led away from this session. Empty if the line is still there, or has come back."""
    here = path = str(session.path)
    steps: list[Operation] = []
    for operation in log:
        if operation.target.path == here:
            steps, path = [], here
        elif operation.source.path in (here, path):
            steps, path = [*steps * (operation.source.path != here), operation], operation.target.path
    return steps


def stranded(workspace: Workspace, session: Session) -> tuple[Operation | None, list[Row]]:
    """The operation that last left this session, if none has come back, and the turns that it gained since."""
    steps = departure(session, operations.of_line(workspace.store, session.line))
    if not steps or not _has_changed(steps[0].source):
        return next(iter(steps), None), []
    then = load_snapshot(workspace, steps[0].source, session)
    return steps[0], session.conversation.turns_since(then.conversation.rows)


def line_notices(workspace: Workspace, session: Session) -> list[str]:
    """Says when the user is looking at, or has gone on working in, a session that the line has left."""
    if steps := departure(session, operations.of_line(workspace.store, session.line)):
        turns = stranded(workspace, session)[1]
        gained = f", but this one gained {counted(turns)} afterwards" if turns else ""
        return [f"The line moved on to {steps[-1].target.session}{gained}."]
    parent = session.parent
    if parent and parent.snapshot and _has_changed(parent.snapshot):
        with suppress(NinefoldError):  # This session does not need the earlier file.
            earlier = load_session(workspace, parent.path, parent)
            if turns := earlier.conversation.turns_since(session.conversation.rows):
                return [f"The earlier session {parent.id} gained {counted(turns)} afterwards."]
    return []


def counted(rows: Sequence[Row]) -> str:
    return plural(len(to_messages(rows)), "message")


def head(workspace: Workspace, session: Session) -> Session:
    """The session that the line continues in. One that the user went on working in is its own head."""
    steps = departure(session, operations.of_line(workspace.store, session.line))
    if not steps or stranded(workspace, session)[1]:
        return session
    return load_session(workspace, Path(steps[-1].target.path), session)


def left_by(workspace: Workspace, operation: Operation, known: Session) -> tuple[Session, bool]:
    """The session that an operation left, and whether its file still holds it. If not, it is read from the store."""
    then = load_snapshot(workspace, operation.source, known)
    with suppress(NinefoldError):
        now = load_session(workspace, then.path, then)
        if {row.id for row in now.conversation.rows}.issuperset(row.id for row in then.conversation.rows):
            return now, True
    return then, False


def events(workspace: Workspace, session: Session) -> list[Event]:
    """Oldest first. `session` is the line's head."""
    log = operations.of_line(workspace.store, session.line)
    numbers = {event.id: number for number, event in enumerate(session.compactions, 1)}
    joins = {event.id: event for event in session.conversation.compactions}
    undone = undone_ids(session, log)
    ours = {str(op.id): op for op in log}
    found = [Event(numbers.get(id), joins.get(id), op, id in undone) for id, op in ours.items()]
    # The line gives the order. The agent's clock only places its compactions among moves back and forth.
    place = 0
    for event in session.conversation.compactions:
        if event.native:
            while place < len(found) and not found[place].compaction and found[place].time[:23] < event.time[:23]:
                place += 1
            found.insert(place, Event(numbers[event.id], event, None, event.id in undone))
            place += 1
        else:
            place = next((index for index, other in enumerate(found, 1) if other.compaction is event), place)
    return found


def around(workspace: Workspace, session: Session, event: Event) -> tuple[Conversation, Compaction]:
    """The contexts on either side of an event, with the conversation that they belong to."""
    if event.compaction:
        return session.conversation, event.compaction
    operation = event.operation
    assert operation
    target_session = load_snapshot(workspace, operation.target, session)
    source = load_snapshot(workspace, operation.source, target_session).conversation
    target = target_session.conversation
    change = Compaction(
        str(operation.id), operation.kind, operation.time, len(source.rows), source.context, target.context
    )
    return source, change


def based(workspace: Workspace, session: Session, basis: Basis) -> Conversation:
    """The session's conversation with the context that `basis` asks for."""
    conversation = session.conversation
    if basis.reverse:
        (operation,) = [op for op in operations.of_line(workspace.store, session.line) if op.id == basis.reverse]
        earlier = left_by(workspace, operation, session)[0].conversation
        start, later = earlier.context, conversation.turns_since(earlier.rows)
    elif basis.undo:
        event = session.compaction(basis.undo)
        start, later = event.before, conversation.undone(event)[len(event.before) :]
    elif basis.repair and not _is_current(event := session.compaction(basis.repair), conversation):
        start, later = event.after, conversation.turns_since(conversation.rows[: event.at] + event.after)
    else:
        return conversation
    return _with_context(conversation, start + later if basis.carry else start)


def _is_current(event: Compaction, conversation: Conversation) -> bool:
    """A gap in the file can cut even the latest compaction off from the context."""
    held = {row.id for row in conversation.context}
    return event is conversation.compactions[-1] and all(row.id in held for row in event.after)


def _with_context(conversation: Conversation, wanted: list[Row]) -> Conversation:
    """Rows from another branch of the line get the numbers that they will have once this context is written."""
    rows, context = list(conversation.rows), []
    recorded = {row.id: row for row in rows}
    for row in wanted:
        if row.id not in recorded:
            rows.append(recorded.setdefault(row.id, replace(row, number=len(rows) + 1)))
        if not recorded[row.id].rewound:
            context.append(replace(row, number=recorded[row.id].number))
    # No model has seen this context, so none of the recorded usage describes it.
    unseen = Compaction("", "rollback", "", len(rows), [], [])
    return replace(conversation, rows=rows, context=context, compactions=[*conversation.compactions, unseen])


def _has_changed(snapshot: Snapshot) -> bool:
    stamp = stamp_of(snapshot.path)
    return stamp is not None and stamp[0] != snapshot.size

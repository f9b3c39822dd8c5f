"""Which of a line's operations and compactions still stand."""

from collections.abc import Sequence

from storage.session import Session
from storage.store.operations import Operation


def standing(log: Sequence[Operation]) -> list[Operation]:
    """Oldest first. An operation stands unless one that stands has reversed it."""
    undone: set[int | None] = set()
    for operation in reversed(log):
        if operation.id not in undone:
            undone.update((operation.reverses, *operation.undoes))
    return [operation for operation in log if operation.id not in undone]


def next_to_roll_back(log: Sequence[Operation]) -> Operation | None:
    """The latest accept, or the redo that brought just that one back."""
    wide = _wide(log)
    return next((op for op in reversed(standing(log)) if op.kind != "rollback" and op.reverses not in wide), None)


def next_to_redo(log: Sequence[Operation]) -> Operation | None:
    """The latest rollback, unless a draft was accepted after it."""
    since = max((operation.id for operation in log if operation.kind == "accept"), default=0)
    return next((op for op in reversed(standing(log)) if op.kind == "rollback" and op.id > since), None)


def accepts_since(session: Session, compaction: int, log: Sequence[Operation]) -> list[int]:
    """The accepts and redos that undoing this compaction would undo."""
    event = session.compaction(compaction)
    index = next(index for index, other in enumerate(session.conversation.compactions) if other is event)
    later = [made for made in session.lineage if made.parent and len(made.parent.conversation.compactions) >= index]
    paths = {str(made.path) for made in later}
    # A redo that also brought back earlier compactions has to stand for their sake.
    further = {id for id, number in _wide(log).items() if number < compaction}
    ours = (op for op in standing(log) if op.kind != "rollback" and op.reverses not in further)
    return [operation.id for operation in ours if operation.target.path in paths]


def undone_ids(session: Session, log: Sequence[Operation]) -> set[str]:
    """Of our operations and of the agent's compactions. `session` is the line's head."""
    events, stands = session.conversation.compactions, standing(log)
    order = [event.id for event in events]
    undone = {str(operation.id) for operation in log} - {str(operation.id) for operation in stands}
    for operation in stands:
        if operation.kind == "rollback" and (id := str(operation.id)) in order:
            # Turns are carried over whole, so the agent's compactions among them go too.
            first = session.compaction(operation.compaction).id if operation.compaction else str(operation.reverses)
            since = events[order.index(first) : order.index(id)] if first in order else []
            undone.update(event.id for event in since if event.native)
    return undone


def _wide(log: Sequence[Operation]) -> dict[int, int]:
    """The rollbacks that undid anything but a single accept, each with the compaction that it went back to."""

    def accepts(length: int) -> int:
        return sum(operation.kind == "accept" for operation in standing(log[:length]))

    return {
        operation.id: operation.compaction
        for index, operation in enumerate(log)
        if operation.compaction and (not operation.reverses or accepts(index) - accepts(index + 1) != 1)
    }

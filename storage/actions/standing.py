"""Which of a line's operations and compactions still stand."""

from collections.abc import Sequence

from storage.session import Session
from storage.store.operations import Operation


def stacks(log: Sequence[Operation]) -> tuple[list[Operation], list[Operation]]:
    """What can be rolled back and what can be redone, each with the next one last."""
    standing: list[Operation] = []
    undone: list[Operation] = []
    for operation in log:
        if operation.kind == "rollback":
            standing = [other for other in standing if other.id not in (operation.reverses, *operation.undoes)]
            undone.append(operation)
        else:
            undone = [other for other in undone if operation.kind == "redo" and other.id != operation.reverses]
            standing.append(operation)
    return standing, undone


def accepts_since(session: Session, compaction: int, log: Sequence[Operation]) -> list[int]:
    """The standing operations that undoing this compaction would undo."""
    event = session.compaction(compaction)
    index = next(index for index, other in enumerate(session.conversation.compactions) if other is event)
    later = [made for made in session.lineage if made.parent and len(made.parent.conversation.compactions) >= index]
    paths = {str(made.path) for made in later}
    return [operation.id for operation in stacks(log)[0] if operation.target.path in paths]


def undone_ids(session: Session, log: Sequence[Operation]) -> set[str]:
    """The operations and compactions that a later operation has reversed. `session` is the line's head."""
    undone: set[str] = set()
    order = [event.id for event in session.conversation.compactions]
    for operation in reversed(log):
        if (id := str(operation.id)) in undone:
            continue
        undone.update(str(other) for other in (operation.reverses, *operation.undoes) if other)
        if operation.kind == "rollback" and id in order:
            # Turns are carried over whole, so the agent's compactions among them go too.
            first = session.compaction(operation.compaction).id if operation.compaction else str(operation.reverses)
            since = session.conversation.compactions[order.index(first) : order.index(id)] if first in order else []
            undone.update(event.id for event in since if event.native)
    return undone

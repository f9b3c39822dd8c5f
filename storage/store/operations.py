"""The append-only log of accepts, rollbacks and redos. It holds ids and no text."""

from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec import Struct

from storage.store.database import Store
from storage.store.sources import Snapshot

Verb = Literal["accept", "rollback", "redo"]


class Operation(Struct):
    """A move from one session of a line to another."""

    kind: Verb
    time: str
    line: str
    source: Snapshot
    target: Snapshot
    copies: dict[str, str] = {}  # If it created the target: the ids of the rows written, to their ids along the line.
    reverses: int | None = None  # The operation that it undid or redid.
    compaction: int | None = None  # Or the number of the compaction that it undid.
    draft: str = ""
    withdraws: bool = False  # Whether the source is ours, and to be removed if it is unused.
    id: int = 0


def begin(store: Store, operation: Operation) -> None:
    """Record the intent. It joins the log once the files agree with it."""
    created = operation.target.session if operation.copies else None
    row = {"line": operation.line, "done": False, "created": created, "body": msgspec.json.encode(operation)}
    with store.write() as db:
        operation.id = int(db.table("operations").insert(row).last_rowid or 0)


def finish(store: Store, operation: Operation) -> None:
    with store.write() as db:
        db.table("operations").update(operation.id, {"done": True})


def abandon(store: Store, operation: Operation) -> None:
    with store.write() as db:
        db.execute("DELETE FROM operations WHERE id = ?", [operation.id])
        if operation.copies:
            db.execute("DELETE FROM sources WHERE id = ?", [operation.target.source])


def unfinished(store: Store) -> list[Operation]:
    return _select(store, "NOT done")


def of_line(store: Store, line: str) -> list[Operation]:
    return _select(store, "done AND line = ?", [line])


def creator(store: Store, session: str) -> Operation | None:
    """The operation that wrote this session, if we did."""
    return next(iter(_select(store, "created = ?", [session])), None)


def stacks(log: Sequence[Operation]) -> tuple[list[Operation], list[Operation]]:
    """What can be rolled back and what can be redone, each with the next one last."""
    standing: list[Operation] = []
    undone: list[Operation] = []
    for operation in log:
        if operation.kind == "rollback":
            standing = [other for other in standing if other.id != operation.reverses]
            undone.append(operation)
        else:
            undone = [other for other in undone if operation.kind == "redo" and other.id != operation.reverses]
            standing.append(operation)
    return standing, undone


def _select(store: Store, where: str, parameters: Sequence[object] = ()) -> list[Operation]:
    rows = store.query(f"SELECT id, body FROM operations WHERE {where} ORDER BY id", parameters)
    return [msgspec.structs.replace(msgspec.json.decode(body, type=Operation), id=id) for id, body in rows]

"""The append-only log of accepts, rollbacks and redos. It holds ids and no text."""

from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec import Struct

from ninefold.compaction.draft import Template
from ninefold.errors import NinefoldError
from storage.store.database import Store, decoded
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
    compaction: int | None = None  # The number of the compaction that it undid.
    draft: str = ""
    template: Template | None = None  # That draft's.
    repairs: int | None = None  # The number of the compaction that it repaired.
    undoes: list[int] = []  # The accepts and redos that went with that compaction.
    withdraws: bool = False  # Whether we made the source from the target, and so remove it if it is unused.
    id: int = 0


def begin(store: Store, operation: Operation, log: Sequence[Operation]) -> None:
    """Record the intent, unless the line has moved since `log` was read. It joins the log once the files agree."""
    created = operation.target.session if operation.copies else None
    row = {"line": operation.line, "done": False, "created": created, "body": msgspec.json.encode(operation)}
    with store.write() as db:
        if store.query("SELECT count(*) FROM operations WHERE line = ?", [operation.line]) != [(len(log),)]:
            cause = "Another ninefold has just accepted or rolled back on this line."
            raise NinefoldError(cause, "Nothing was written; look at its log, then try again.")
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


def _select(store: Store, where: str, parameters: Sequence[object] = ()) -> list[Operation]:
    rows = store.query(f"SELECT id, body FROM operations WHERE {where} ORDER BY id", parameters)
    return [msgspec.structs.replace(decoded(store, body, Operation), id=id) for id, body in rows]

"""The user's work: drafts with their earlier versions, and each line's pins, drops and edits."""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
from msgspec import Struct

from ninefold.compaction.choices import Choices
from ninefold.compaction.draft import Draft
from ninefold.errors import NinefoldError
from ninefold.text import well_formed
from storage.store.database import Store, decoded, now


class Basis(Struct, frozen=True):
    """The context that a draft starts from, where that is not the session's present one."""

    reverse: int | None = None  # As it would be with this operation reversed.
    undo: int | None = None  # With this compaction undone.
    repair: int | None = None  # As this compaction left it, with all later turns.
    carry: bool = True  # Whether reversing or undoing keeps the turns made since.


class SavedDraft(Struct):
    id: str
    line: str
    path: str
    draft: Draft
    basis: Basis = Basis()
    project: str = ""  # The folder that the user allowed files to be read from.


class Version(Struct):
    time: str
    label: str
    draft: Draft


def save_draft(store: Store, saved: SavedDraft) -> None:
    row = {"id": saved.id, "line": saved.line, "path": saved.path, "updated": now(), "body": msgspec.json.encode(saved)}
    with store.write() as db:
        db.table("drafts").upsert(row, pk="id")


def find_draft(store: Store, name: str) -> SavedDraft:
    """By its id, a unique prefix of that, or `last`."""
    if name == "last":
        rows = store.query("SELECT body FROM drafts ORDER BY updated DESC LIMIT 1")
    elif name:
        rows = store.query("SELECT body FROM drafts WHERE instr(id, ?) = 1 LIMIT 2", [well_formed(name)])
    else:  # An unset shell variable is no prefix.
        rows = []
    if len(rows) != 1:
        cause = f"{'More than one draft matches' if rows else 'There is no draft'} {name!r}."
        raise NinefoldError(cause, "Use the id that `ninefold compact` printed, or `last`.")
    return decoded(store, rows[0][0], SavedDraft)


def stored_draft(store: Store, id: str) -> SavedDraft | None:
    rows = store.query("SELECT body FROM drafts WHERE id = ?", [id])
    return decoded(store, rows[0][0], SavedDraft) if rows else None


def drafts_of(store: Store, path: str) -> list[SavedDraft]:
    """Newest first."""
    rows = store.query("SELECT body FROM drafts WHERE path = ? ORDER BY updated DESC LIMIT 20", [path])
    return [decoded(store, body, SavedDraft) for (body,) in rows]


def keep_version(store: Store, saved: SavedDraft, label: str) -> None:
    with store.write() as db:
        save_draft(store, saved)
        body = msgspec.json.encode(saved.draft)
        db.table("draft_versions").insert({"draft": saved.id, "time": now(), "label": label, "body": body})


def versions_of(store: Store, draft: str) -> list[Version]:
    """Newest first."""
    rows = store.query("SELECT time, label, body FROM draft_versions WHERE draft = ? ORDER BY id DESC", [draft])
    return [Version(time, label, decoded(store, body, Draft)) for time, label, body in rows]


def lines_named(store: Store, session: str) -> list[str]:
    """The lines that the user has worked on and whose path holds this id, the earliest first."""
    sql = "SELECT line FROM {} WHERE instr(line, ?) ORDER BY rowid"
    rows = [row for table in ("choices", "operations") for row in store.query(sql.format(table), [session])]
    return list(dict.fromkeys(line for (line,) in rows))


def choices_of(store: Store, line: str) -> Choices:
    rows = store.query("SELECT body FROM choices WHERE line = ?", [line])
    return decoded(store, rows[0][0], Choices) if rows else Choices()


@contextmanager
def changing_choices(store: Store, line: str) -> Iterator[Choices]:
    """Read under the write lock, so that two apps do not undo each other's changes."""
    with store.write() as db:
        choices = choices_of(store, line)
        yield choices
        db.table("choices").upsert({"line": line, "body": msgspec.json.encode(choices)}, pk="line")

"""What is known about each session without opening it. All of it can be rebuilt from the sources."""

import re
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from storage.store.database import Store
from storage.store.sources import Stamp

T = TypeVar("T")
EDITION = 1  # Raise it when reading or indexing changes: every session is then catalogued again.
_WORK_TREE = re.compile(r"/([^/.][^/]*)/(?:\.worktrees(?:/[^/]+)?|\.\w+/worktrees)/([^/]+)$")


@cache
def folder_name(project: str) -> str:
    """A project's short name. A work tree, or a folder with only a number, is known by its repository too."""
    if tree := _WORK_TREE.search(project := project.replace("\\", "/").rstrip("/")):
        return f"{tree[1]}/{tree[2]}"
    parts = project.split("/")
    return "/".join(parts[-2:]) if parts[-1].isdecimal() else parts[-1]


class Entry(Struct, array_like=True, gc=False):
    """A row of the list."""

    path: str
    format: str
    session: str
    stamp: Stamp  # Of the file that this describes.
    title: str = ""
    project: str = ""
    updated: float = 0
    tokens: int = 0  # Zero if it is not known yet.
    estimated: bool = False
    window: int = 0
    compactions: int = 0
    empty: bool = True
    subagent: bool = False
    line: str = ""
    parent: str = ""  # The path of the session that we made it from.
    inherited: int = 0  # How many of its rows came from there.
    glanced: bool = False  # From the file's two ends, which do not show its compactions.
    gone: bool = False  # Only the store has it. Found by looking, never stored.

    @property
    def listed(self) -> bool:
        return not self.empty and not self.subagent

    @property
    def folder(self) -> str:
        return folder_name(self.project)


class Details(Struct):
    """What the preview and search need as well."""

    first: str = ""
    last: str = ""
    changed: list[str] = []
    model: str = ""
    compact_at: int = 0
    assumed: bool = True  # Whether the size of the window is.
    context: list[int] = []  # The numbers of the rows that the model would be sent.


_ENTRY, _DETAILS = msgspec.json.Decoder(Entry), msgspec.json.Decoder(Details)


def _decoded(body: bytes, decoder: msgspec.json.Decoder[T]) -> T | None:
    """A damaged record counts as missing, and so is made again."""
    try:
        return decoder.decode(body)
    except (ValueError, TypeError):
        return None


def entries(store: Store) -> dict[str, Entry]:
    rows = store.query("SELECT path, entry FROM catalogue WHERE edition = ?", [EDITION])
    return {path: entry for path, body in rows if (entry := _decoded(body, _ENTRY))}


def details(store: Store, path: Path | str) -> Details | None:
    rows = store.query("SELECT details FROM catalogue WHERE path = ? AND edition = ?", [str(path), EDITION])
    return _decoded(rows[0][0], _DETAILS) if rows else None


def is_current(store: Store, path: Path, stamp: Stamp | None) -> bool:
    rows = store.query("SELECT entry FROM catalogue WHERE path = ? AND edition = ?", [str(path), EDITION])
    return any((entry := _decoded(body, _ENTRY)) and entry.stamp == stamp for (body,) in rows)


def record(store: Store, entry: Entry, details: Details) -> None:
    row = [entry.path, EDITION, msgspec.json.encode(entry), msgspec.json.encode(details)]
    with store.write() as db:
        db.execute("REPLACE INTO catalogue (path, edition, entry, details) VALUES (?, ?, ?, ?)", row)

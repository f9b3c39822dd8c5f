"""Compares the agents' folders with the store, without opening a session."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from msgspec import Struct

from ninefold.text import one_line, well_formed
from storage.actions.unwanted import Unwanted, is_unique
from storage.formats import FORMATS
from storage.formats.format import Format
from storage.store import catalogue, operations, sources
from storage.store.catalogue import Entry
from storage.store.sources import Stamp, stamp_of
from storage.workspace import Workspace


class Found(Struct, gc=False):
    """A session file, on disk or in the store."""

    path: str
    format: str
    session: str
    stamp: Stamp
    gone: bool = False


@dataclass
class Survey:
    workspace: Workspace

    def __post_init__(self) -> None:
        self.unwanted = Unwanted(self.workspace)
        self.catalogued = catalogue.entries(self.workspace.store)

    @cached_property
    def stored(self) -> dict[str, sources.StoredFile]:
        return sources.stored_files(self.workspace.store)

    @cached_property
    def in_folders(self) -> list[Found]:
        return [file for format in FORMATS.values() for file in _in_folder(format)]

    @cached_property
    def files(self) -> list[Found]:
        """Newest first, without those that were forgotten."""
        found = {file.path: file for file in self.in_folders}
        stubs = {path for path, entry in self.catalogued.items() if entry.empty}
        present = {file.session for file in self.in_folders if is_unique(file.session) and file.path not in stubs}
        sizes = {file.path.rpartition(os.sep)[2]: file.stamp[0] for file in self.in_folders}
        for path, stored in self.stored.items():
            if stored.session and path not in found:
                stamp = stamp_of(path)
                # The agent may have moved the session, or gone on with it in another file.
                # A shorter file of the same name is not this one moved.
                size = stored.stamp[0]
                superseded = stored.session in present and sizes.get(path.rpartition(os.sep)[2], size) >= size
                if not superseded or (stamp and not FORMATS[stored.format].owns(Path(path))):
                    found[path] = Found(path, stored.format, stored.session, stamp or stored.stamp, not stamp)
        wanted = [file for file in found.values() if not self.unwanted.forgotten(file.path, file.session)]
        return sorted(wanted, key=lambda file: file.stamp[1], reverse=True)

    def outdated(self) -> list[Found]:
        """Those that the catalogue does not describe as they are now."""
        return [
            file
            for file in self.files
            if not (entry := self.catalogued.get(file.path)) or entry.stamp != file.stamp
            if not entry or not self.unwanted.excluded(entry.project)
        ]

    def entries(self) -> list[Entry]:
        """What the catalogue has on the sessions that can be listed or searched, outdated or not."""
        entries: dict[str, Entry] = {}
        titles = {name: format.titles() for name, format in FORMATS.items()}
        for file in self.files:
            if entry := self.catalogued.get(file.path):
                entry.gone = file.gone
                if title := titles[file.format].get(entry.session):  # A rename that left the file as it was.
                    entry.title = one_line(title, 100)
                # A session that was moved and then deleted is stored under both paths.
                moved = file.gone and is_unique(file.session) and not entry.empty
                entries.setdefault(file.session if moved else file.path, entry)
        return list(filter(self.admits, entries.values()))

    def remembered(self) -> list[Entry]:
        """The catalogue as it stands, before the folders are looked at. A rollback may have withdrawn one of ours."""
        entries = (entry for entry in self.catalogued.values() if not entry.parent or stamp_of(entry.path))
        return list(filter(self.admits, entries))

    def admits(self, entry: Entry) -> bool:
        return not self.unwanted.excluded(entry.project) and not (
            entry.gone and entry.parent and self.withdrawn(entry.line, entry.path)
        )

    def has_new_side_files(self, file: Found) -> bool:
        format = FORMATS[file.format]
        for side in format.side_files(Path(file.path)) if not file.gone else ():
            stored = self.stored.get(str(side)) or self.stored.get(str(side.resolve()))
            if (not stored or stored.stamp != stamp_of(side)) and not self.unwanted.side_file(format, side):
                return True
        return False

    def withdrawn(self, line: str, path: str) -> bool:
        """Whether a missing file is one of ours that a rollback removed unused."""
        store = self.workspace.store
        log = [op for op in operations.of_line(store, line) if path in (op.source.path, op.target.path)]
        left = bool(log) and log[-1].withdraws and log[-1].source.path == path
        return left and log[0].target.size == self.stored[path].stamp[0]


def _in_folder(format: Format) -> Iterator[Found]:
    resolved = cache(os.path.realpath)  # Once a folder, not once a file.
    for path in format.files():
        folder, name = os.path.split(path)
        place = f"{resolved(folder)}{os.sep}{name}"
        stamp = stamp_of(place, follow=False) or stamp_of(place := os.path.realpath(place))
        if stamp and (place.isascii() or well_formed(place) == place):
            yield Found(place, format.name, format.id_of(path), stamp)

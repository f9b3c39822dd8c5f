"""Brings the store up to date with the agents' folders."""

from pathlib import Path

from storage.actions.unwanted import Unwanted
from storage.formats import HEAD, format_of
from storage.store import sources
from storage.workspace import Workspace


def sync_session(workspace: Workspace, path: Path) -> bool:
    """Store one session's new bytes and its side files, without indexing. False if it is forgotten or excluded."""
    store, path = workspace.store, path.resolve()
    with path.open("rb") as stream:
        format = format_of(path, stream.read(HEAD))
    if Unwanted(workspace).file(format, path):
        return False
    sources.keep_file(store, path, format.name, format.id_of(path))
    sides = [side.resolve() for side in format.side_files(path)]
    sources.add_side_files(store, path, sides)
    for side in sides:
        sources.keep_file(store, side, format.name, "")
    return True

"""Stores and indexes one session. Run as a module, it is a worker that does so for each file named on its input."""

import gc
import os
import sys
from pathlib import Path

import msgspec

from ninefold.conversation.rows import Kind
from ninefold.errors import NinefoldError
from ninefold.text import plural
from storage.actions.describe import details_of, entry_of
from storage.actions.load import load_session
from storage.actions.survey import Found
from storage.actions.sync import Synced, store_session
from storage.config import Config
from storage.formats import FORMATS
from storage.store import catalogue, operations, pages, sources
from storage.store.catalogue import Details, Entry
from storage.store.database import Store, StoreError
from storage.workspace import Workspace

REPEATS = (Kind.BRIDGE, Kind.ATTACHMENT)  # What these say is found where it was first said.
HARMLESS = ("is empty.", "holds no messages.")  # Agents leave many such files.


def keep(workspace: Workspace, file: Found) -> Synced:
    """A file that cannot be read costs only itself. A store that cannot be written to ends the sync."""
    path, format = Path(file.path), FORMATS[file.format]
    synced = Synced(file)
    try:
        earlier = sources.latest(workspace.store, path)
        for place in [path] if file.gone else store_session(workspace, format, path):
            if entry := _catalogue(workspace, place, synced.notices):
                synced.entries.append(msgspec.structs.replace(entry, gone=file.gone))
        if (
            earlier
            and earlier.checksum >= 0
            and earlier.source != (sources.latest(workspace.store, path) or earlier).source
        ):
            synced.notices.append(f"{path} was rewritten. Its earlier version is kept; see `ninefold restore --help`.")
    except StoreError:
        raise
    except Exception as error:
        synced.problem = f"{path} was passed over: {getattr(error, 'strerror', '') or error}"
    return synced


def _catalogue(workspace: Workspace, path: Path, notices: list[str]) -> Entry | None:
    """The new entry, unless the old one still holds."""
    store = workspace.store
    stored = sources.stored_file(store, path)
    if not stored or catalogue.is_current(store, path, stored.stamp):
        return None
    entry, details, rows = Entry(str(path), stored.format, stored.session, stored.stamp), Details(), []
    try:
        session = load_session(workspace, path)
    except StoreError:
        raise
    except NinefoldError as error:
        if not error.cause.endswith(HARMLESS):
            notices.append(
                f"{path} is stored, but cannot be listed or searched. {error.cause.replace(str(path), 'It')}"
            )
    else:
        if lines := session.transcript.unreadable:
            notices.append(f"{path} is stored, but {plural(len(lines), 'line')} of it cannot be read or searched.")
        entry, details = entry_of(session, stored.stamp), details_of(session)
        if made := operations.creator(store, session.id):
            entry.parent = made.source.path
            entry.inherited = next(event.at for event in session.conversation.compactions if event.id == str(made.id))
        rows = [row for row in session.conversation.rows[entry.inherited :] if row.said or row.kind not in REPEATS]
    pages.index(store, path, rows)
    with store.write():
        if sources.latest(store, path):  # Unless it was forgotten meanwhile.
            catalogue.record(store, entry, details)
    return entry


def serve() -> None:
    """Input starts with the store's path and the config. Each answer is a Synced, or a StoreError's parts."""
    if "--politely" in sys.argv and hasattr(os, "nice"):
        os.nice(10)
    place, config = msgspec.json.decode(sys.stdin.buffer.readline(), type=tuple[str, Config])
    workspace = Workspace(Store(Path(place)), config)
    # Whatever a power cut takes back, the next sync stores again.
    workspace.store.query("PRAGMA synchronous = NORMAL")
    workspace.store.query("PRAGMA wal_autocheckpoint = 4000")  # Each one waits for the disk.
    gc.freeze()
    for line in sys.stdin.buffer:
        try:
            answer: object = keep(workspace, msgspec.json.decode(line, type=Found))
        except StoreError as error:
            answer = error.args
        sys.stdout.buffer.write(msgspec.json.encode(answer) + b"\n")
        sys.stdout.buffer.flush()
    workspace.store.close()


if __name__ == "__main__":
    serve()

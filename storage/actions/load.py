"""Reads a session, from its file or from the store, and joins it to the sessions that it was made from."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ninefold.conversation.history import Compaction
from ninefold.errors import NinefoldError
from storage.actions.find import find_session
from storage.formats import FORMATS, HEAD, format_of
from storage.formats.format import Format, Transcript
from storage.session import Session
from storage.store import operations, sources
from storage.store.sources import Snapshot
from storage.workspace import Workspace


def open_session(workspace: Workspace, name: str) -> Session:
    return load_session(workspace, find_session(workspace, name))


def load_session(workspace: Workspace, path: Path) -> Session:
    if not path.exists() and (snapshot := sources.latest(workspace.store, path)):
        return load_snapshot(workspace, snapshot)
    try:
        with path.open("rb", buffering=2**20) as stream, _without_collection():
            format = format_of(path, stream.read(HEAD))
            stream.seek(0)
            transcript = format.read(path, stream)
    except OSError as error:
        raise NinefoldError(
            f"{path} cannot be read: {error.strerror}.", "Check the path and its permissions."
        ) from None
    if not transcript.conversation.rows:
        if len(transcript.unreadable) > 2:
            raise NinefoldError(f"{path} is not JSON Lines.", "Each record needs one line; `jq -c .` puts it so.")
        raise NinefoldError(f"{path} holds no messages.", "Choose another from `ninefold list`.")
    return _joined(workspace, format, transcript)


def load_snapshot(workspace: Workspace, snapshot: Snapshot) -> Session:
    return _joined(workspace, FORMATS[snapshot.format], read_snapshot(workspace, snapshot))


def read_snapshot(workspace: Workspace, snapshot: Snapshot) -> Transcript:
    """The one file, without the sessions before it."""
    with _without_collection():
        return FORMATS[snapshot.format].read(Path(snapshot.path), sources.stored_bytes(workspace.store, snapshot))


def keep_session(workspace: Workspace, session: Session) -> Snapshot:
    """Bring the stored copy up to date with the file, if that is still there."""
    if not session.path.exists() and (snapshot := sources.latest(workspace.store, session.path)):
        return snapshot
    with session.path.open("rb") as stream:
        modified = session.path.stat().st_mtime_ns
        return sources.keep(workspace.store, session.path, session.format.name, session.id, stream, modified)


def _joined(workspace: Workspace, format: Format, transcript: Transcript) -> Session:
    steps = []
    first = transcript
    while operation := operations.creator(workspace.store, first.id):
        steps.append((operation, first))
        first = read_snapshot(workspace, operation.source)
    conversation = first.conversation
    for operation, child in reversed(steps):
        join = Compaction(str(operation.id), operation.kind, operation.time, 0, [], [])
        conversation = conversation.continued(child.conversation, operation.copies, join)
    transcript.conversation = conversation
    return Session(format, transcript, steps[0][0].line if steps else str(first.path), workspace.config.window)


@contextmanager
def _without_collection() -> Iterator[None]:
    """Reading makes many objects and no garbage, so the collector would only slow it down."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()

"""Reads a session, from its file or from the store, and joins it to the sessions that it was made from."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from ninefold.conversation.history import Compaction
from ninefold.errors import NinefoldError
from ninefold.text import well_formed
from storage.actions.find import find_session
from storage.actions.unwanted import is_unique
from storage.formats import FORMATS, HEAD, format_of
from storage.formats.format import Format, Transcript
from storage.session import Session
from storage.store import operations, sources, work
from storage.store.operations import Operation
from storage.store.sources import Snapshot
from storage.workspace import Workspace


def open_session(workspace: Workspace, name: str, skim: bool = False) -> Session:
    """`skim` is for a session that will only be measured: rows outside its context may be left empty."""
    return load_session(workspace, find_session(workspace, in_unicode(name)), skim=skim)


def load_session(workspace: Workspace, path: Path, known: Session | None = None, skim: bool = False) -> Session:
    """`known` is a session that is already in memory. What the two have in common is not read again."""
    path = Path(in_unicode(str(path.resolve())))
    stamp, stored = sources.stamp_of(path), sources.stored_file(workspace.store, path)
    snapshot = sources.latest(workspace.store, path) if stored and stamp in (None, stored.stamp) else None
    if snapshot and (stamp is None or _among(known, snapshot)):
        return load_snapshot(workspace, snapshot, known)
    try:
        with path.open("rb", buffering=2**20) as stream, _without_collection():
            format = format_of(path, stream.read(HEAD))
            reader = _reader(workspace, format, path)
            stream.seek(0)
            transcript = (reader.skim if skim else reader.read)(path, stream)
    except OSError as error:
        raise NinefoldError(
            f"{path} cannot be read: {error.strerror}.", "Check the path and its permissions."
        ) from None
    if not transcript.conversation.rows:
        why = Session(format, transcript, str(path)).notices
        cause = f"{path} holds no messages that can be read. {why[0]}" if why else f"{path} holds no messages."
        raise NinefoldError(cause, "Choose another from `ninefold list`.")
    session = _joined(workspace, format, transcript, known)
    if snapshot and stamp and sources.stamp_of(path) == stamp and snapshot.size == stamp[0]:
        session.snapshot = snapshot
    return session


def load_snapshot(workspace: Workspace, snapshot: Snapshot, known: Session | None = None) -> Session:
    session = _among(known, snapshot)
    session = session or _joined(workspace, FORMATS[snapshot.format], read_snapshot(workspace, snapshot), known)
    session.snapshot = snapshot
    return session


def read_snapshot(workspace: Workspace, snapshot: Snapshot) -> Transcript:
    """The one file, without the sessions before it."""
    path = Path(snapshot.path)
    with _without_collection():
        reader = _reader(workspace, FORMATS[snapshot.format], path)
        return reader.read(path, sources.stored_bytes(workspace.store, snapshot))


def keep_session(workspace: Workspace, session: Session) -> Snapshot:
    """Bring the stored copy up to date with the file, if that is still there."""
    return keep_bytes(workspace, session.path, session.format.name, session.id)


def keep_bytes(workspace: Workspace, path: Path, format: str, id: str) -> Snapshot:
    stamp = sources.stamp_of(path)
    if stamp is None and (snapshot := sources.latest(workspace.store, path)):
        return snapshot
    with path.open("rb") as stream:
        return sources.keep(workspace.store, path, format, id, stream, stamp[1] if stamp else 0)


def _reader(workspace: Workspace, format: Format, path: Path) -> Format:
    """It can fall back on our copies of the session's side files."""
    store = workspace.store

    def stored() -> dict[Path, Callable[[], BinaryIO]]:
        copies = {side: sources.latest(store, side) for side in sources.side_files(store, path)}
        return {side: partial(sources.stored_bytes, store, copy) for side, copy in copies.items() if copy}

    return format.with_copies(stored)


def _among(known: Session | None, snapshot: Snapshot) -> Session | None:
    for session in known.lineage if known else ():
        if session.snapshot and (session.snapshot.source, session.snapshot.size) == (snapshot.source, snapshot.size):
            return session
    return None


def _joined(workspace: Workspace, format: Format, transcript: Transcript, known: Session | None) -> Session:
    steps: list[Operation] = []  # The operations that led here, latest first.
    parent = None
    id, newest = transcript.id, sys.maxsize
    while parent is None and (operation := operations.creator(workspace.store, id)) and operation.id < newest:
        steps.append(operation)
        id, newest, parent = operation.source.session, operation.id, _among(known, operation.source)
    made: Operation | None = None
    for operation in reversed(steps):
        if made or parent is None:
            earlier = read_snapshot(workspace, operation.source)
            parent = _after(workspace, FORMATS[operation.source.format], earlier, parent, made)
            parent.snapshot = operation.source
        made = operation
    return _after(workspace, format, transcript, parent, made)


def _after(
    workspace: Workspace, format: Format, transcript: Transcript, parent: Session | None, made: Operation | None
) -> Session:
    if parent and made:
        join = Compaction(str(made.id), made.kind, made.time, 0, [], [])
        transcript.conversation = parent.conversation.continued(transcript.conversation, made.copies, join)
    line = made.line if made else _line_of(workspace, format, transcript)
    return Session(format, transcript, line, workspace.config.window, parent)


def _line_of(workspace: Workspace, format: Format, transcript: Transcript) -> str:
    """A line is named by a path, and keeps that name when the agent moves, archives or packs the file."""
    path, id = transcript.path, transcript.id
    lines = map(Path, work.lines_named(workspace.store, id) if is_unique(id) else ())
    same = (line for line in lines if format.id_of(line) == id and format.owns(line) and format.owns(path))
    return str(next(same, path))


def in_unicode(name: str) -> str:
    if well_formed(name) != name:
        raise NinefoldError(f"The path {well_formed(name)} is not UTF-8.", "Rename it, or open a copy.")
    return name


@contextmanager
def _without_collection() -> Iterator[None]:
    """Reading makes many objects and no garbage, so the collector would only slow it down."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()

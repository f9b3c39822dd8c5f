"""Makes the agent's folder agree with a logged intent. The same steps finish what a crash interrupted."""

from contextlib import suppress
from pathlib import Path

from ninefold.errors import NinefoldError
from storage.actions.load import read_snapshot
from storage.files import write_atomically
from storage.formats import FORMATS
from storage.formats.format import Transcript
from storage.store import operations, sources
from storage.store.operations import Operation
from storage.workspace import Workspace


def recover(workspace: Workspace) -> None:
    for operation in operations.unfinished(workspace.store):
        with suppress(NinefoldError):  # One that cannot be finished is abandoned, and so never happened.
            settle(workspace, operation)


def settle(workspace: Workspace, operation: Operation, source: Transcript | None = None) -> None:
    store, target = workspace.store, Path(operation.target.path)
    with store.write():
        if all(other.id != operation.id for other in operations.unfinished(store)):
            return  # Another process got here first.
        try:
            if not target.exists():
                write_atomically(target, sources.stored_bytes(store, operation.target))
        except OSError as error:
            operations.abandon(store, operation)
            cause = f"{target.parent} cannot be written to: {error.strerror}."
        else:
            with suppress(OSError):  # The session stands even if what goes with it cannot follow.
                _tidy(workspace, operation, source or read_snapshot(workspace, operation.source))
            operations.finish(store, operation)
            return
    raise NinefoldError(cause, "Nothing was changed; free some space or make it writable, then try again.")


def _tidy(workspace: Workspace, operation: Operation, source: Transcript) -> None:
    format, path = FORMATS[operation.source.format], Path(operation.source.path)
    if operation.copies and path.is_relative_to(format.folder().resolve()):
        format.hand_over(source, read_snapshot(workspace, operation.target))
    if operation.withdraws and not format.is_live(source):
        created = operations.creator(workspace.store, source.id)
        with path.open("rb") as stream:
            unused = created and sources.starts_with(stream, created.target) and not stream.read(1)
        if unused:
            path.unlink()

"""Makes the agent's folder agree with a logged intent. The same steps finish what a crash interrupted."""

from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from ninefold.errors import NinefoldError
from storage.actions.load import load_snapshot, read_snapshot
from storage.files import write_atomically
from storage.formats.format import Transcript
from storage.session import Session
from storage.store import operations, sources
from storage.store.database import Store
from storage.store.operations import Operation
from storage.workspace import Workspace


def recover(workspace: Workspace) -> None:
    for operation in operations.unfinished(workspace.store):
        with suppress(NinefoldError):  # One that cannot be finished is abandoned, and so never happened.
            source = load_snapshot(workspace, operation.source)
            settle(workspace, operation, source, read_snapshot(workspace, operation.target))


def settled_log(workspace: Workspace, line: str) -> list[Operation]:
    """A line's log, with whatever another process left unfinished."""
    recover(workspace)
    return operations.of_line(workspace.store, line)


def settle(workspace: Workspace, operation: Operation, source: Session, target: Transcript) -> None:
    """Files change only under the write lock and while the intent is open, so several processes can try at once."""
    store = workspace.store
    with store.write():
        problem = _write_target(store, operation) if _is_open(store, operation) else ""
    if not (_is_open(store, operation) or operation in operations.of_line(store, operation.line)):
        cause = f"{target.path.parent} cannot be written to{problem}."
        raise NinefoldError(cause, "Nothing was changed; free some space or make it writable, then try again.")
    if operation.copies and source.format.owns(source.path):
        with suppress(OSError):  # The session stands even if what goes with it cannot follow.
            source.format.hand_over(source.transcript, target)
    with store.write():
        if _is_open(store, operation):
            for made in takewhile(lambda made: operation.withdraws and made.path != target.path, source.lineage):
                _withdraw(store, made)
            operations.finish(store, operation)


def _is_open(store: Store, operation: Operation) -> bool:
    return operation in operations.unfinished(store)


def _write_target(store: Store, operation: Operation) -> str:
    """Why that failed, if it did."""
    path = Path(operation.target.path)
    try:
        if not path.exists():
            write_atomically(path, sources.stored_bytes(store, operation.target))
    except OSError as error:
        operations.abandon(store, operation)
        return f": {error.strerror}"
    return ""


def _withdraw(store: Store, session: Session) -> None:
    """Only a file whose bytes are still what we wrote, and that no client claims. If unsure, it stays."""
    created = operations.creator(store, session.id)
    with suppress(OSError):
        if created and created.target.path == str(session.path) and not session.format.is_live(session.transcript):
            with session.path.open("rb") as stream:
                unused = sources.starts_with(stream, created.target) and not stream.read(1)
            if unused:
                session.path.unlink()

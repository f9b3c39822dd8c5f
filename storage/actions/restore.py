"""Puts stored files back, byte for byte, and never over a file that is there."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from ninefold.errors import NinefoldError
from ninefold.text import plural
from storage.actions.survey import Survey
from storage.files import write_atomically
from storage.store import operations, sources
from storage.store.sources import Snapshot
from storage.workspace import Workspace


@dataclass
class Restored:
    session: str
    path: Path
    versions: int  # How many the store has of it.
    written: list[Path] = field(default_factory=list)

    @property
    def description(self) -> str:
        sides = plural(sum(place != self.path for place in self.written), "side file")
        if self.path not in self.written:
            return f"Restored {sides} of {self.path}, which was already there."
        return f"Restored {self.path}{f' and {sides}' * bool(self.written[1:])}."


def restore(workspace: Workspace, path: Path, version: int | None = None, to: Path | None = None) -> Restored:
    """The session and whichever of its side files are missing. With `to`, the session's own file alone goes there.

    The files get today's date, so that the agent's clean-up does not take them again at once.
    """
    store = workspace.store
    versions = sources.versions(store, path)
    if not versions:
        raise NinefoldError(f"The store has no copy of {path}.", "`ninefold sync` stores the sessions that exist now.")
    if version and version > len(versions):
        raise NinefoldError(f"There is no version {version} of {path}.", f"The store has 1 to {len(versions)}.")
    chosen = versions[version - 1] if version else _fullest(versions)
    wanted = {} if to else {side: sources.versions(store, side) for side in _side_files(workspace, path)}
    restored = Restored(chosen.session, to or path, len(versions))
    # The session comes last, so that an agent never finds it without its side files.
    for place, snapshots in (wanted | {restored.path: [chosen]}).items():
        if snapshots and not place.exists() and not place.is_symlink():
            _create(place, sources.stored_bytes(store, snapshots[-1]))
            restored.written.append(place)
    if not restored.written:
        step = "Nothing was changed; --to FILE writes the stored copy elsewhere"
        earlier = f", and --version 1 to {len(versions)} chooses among those kept" * bool(versions[1:])
        raise NinefoldError(f"{restored.path} already exists.", f"{step}{earlier}.")
    return restored


def restore_all(workspace: Workspace) -> Iterator[Restored]:
    """Every file that is gone, but for those that a rollback withdrew. One that fails does not stop the rest."""
    survey = Survey(workspace)
    failures = []
    for file in survey.files:
        made = operations.creator(workspace.store, file.session) if file.gone else None
        if file.gone and not Path(file.path).exists() and not (made and survey.withdrawn(made.line, file.path)):
            try:
                yield restore(workspace, Path(file.path))
            except sources.DamagedCopy as error:
                failures.append(error.cause)
            except OSError as error:
                failures.append(f"{file.path} cannot be written: {error.strerror}.")
    if failures:
        cause = f"{plural(len(failures), 'session')} could not be restored. {failures[0]}"
        raise NinefoldError(cause, "The others are back; `ninefold list` marks these as stored only.")


def _create(path: Path, content: BinaryIO) -> None:
    """Unlike a rename, a link fails if the agent has made the file meanwhile."""
    whole = path.with_name(f".{path.name}.restored")
    try:
        write_atomically(whole, content)
        path.hardlink_to(whole)
    finally:
        whole.unlink(missing_ok=True)


def _fullest(versions: list[Snapshot]) -> Snapshot:
    """The latest, unless something emptied the file."""
    return next((snapshot for snapshot in reversed(versions) if snapshot.size), versions[-1])


def _side_files(workspace: Workspace, path: Path) -> list[Path]:
    """With theirs in turn: a fork needs its parent, which may be a fork too."""
    found = [path]
    for owner in found:
        found += [side for side in sources.side_files(workspace.store, owner) if side not in found]
    return found[1:]

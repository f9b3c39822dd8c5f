"""From what the user calls a session to its path."""

from pathlib import Path

from ninefold.errors import NinefoldError
from storage.formats import FORMATS
from storage.store.sources import latest
from storage.workspace import Workspace


def find_session(workspace: Workspace, name: str) -> Path:
    """`name` is a path, an id or a unique prefix of one, or `last`."""
    if name == "last":
        return _newest(workspace)
    path = Path(name).expanduser().resolve()
    if path.is_file() or latest(workspace.store, path):
        return path
    # Later entries win: the agent's own folder over any other place where we have seen the same id.
    stored = "SELECT session, path FROM sources WHERE session != '' AND instr(session, ?) = 1 ORDER BY id"
    found = {id: Path(place) for id, place in workspace.store.query(stored, [name])}
    for format in FORMATS.values():
        found |= {id: place.resolve() for place in format.files() if (id := format.id_of(place)).startswith(name)}
    if name in found or len(found) == 1:
        return found.get(name) or next(iter(found.values()))
    if found:
        raise NinefoldError(f"{len(found)} sessions have an id that starts with {name!r}.", "Give more of the id.")
    cause = f"{name} is not a regular file." if path.exists() else f"There is no file or session {name!r}."
    raise NinefoldError(cause, "Give a session file, or an id from `ninefold list`.")


def _newest(workspace: Workspace) -> Path:
    from storage.actions.load import load_session

    paths = [path for format in FORMATS.values() for path in format.files() if path.is_file()]
    for path in sorted(paths, key=lambda path: path.stat().st_mtime_ns, reverse=True):
        try:
            if not load_session(workspace, path.resolve()).transcript.subagent:
                return path.resolve()
        except NinefoldError:
            continue  # Agents leave files with no messages in them.
    raise NinefoldError("There are no sessions yet.", "Give a session file, or try `ninefold demo`.")

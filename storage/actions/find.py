"""From what the user calls a session to its path."""

from pathlib import Path

from ninefold.errors import NinefoldError
from storage.actions.unwanted import is_unique
from storage.formats import FORMATS
from storage.store.sources import latest, stamp_of
from storage.workspace import Workspace


def find_session(workspace: Workspace, name: str) -> Path:
    """`name` is a path, an id or a unique prefix of one, or `last`."""
    if name == "last":
        return _newest(workspace)
    path = Path(name).expanduser().resolve()
    if path.is_file() or latest(workspace.store, path):
        return path
    found = (_by_name(workspace, name) or _by_content(workspace, name)) if name else {}
    if name in found or len(found) == 1:
        return found.get(name) or next(iter(found.values()))
    if found:
        raise NinefoldError(f"{len(found)} sessions have an id that starts with {name!r}.", "Give more of the id.")
    cause = f"{name} is not a regular file." if path.exists() else f"There is no file or session {name!r}."
    raise NinefoldError(cause, "Give a session file, or an id from `ninefold list`.")


def _by_name(workspace: Workspace, prefix: str) -> dict[str, Path]:
    # Later entries win: the agent's own folder over any other place where we have seen the same id.
    stored = "SELECT session, path FROM sources WHERE instr(session, ?) = 1 ORDER BY modified"
    found = {id: Path(place) for id, place in workspace.store.query(stored, [prefix])}
    for format in FORMATS.values():
        places = [place for place in format.files() if format.id_of(place).startswith(prefix)]
        # A session that changed its working folder can leave a stub with its id in another project.
        places.sort(key=lambda place: stamp_of(place) or (0, 0))
        found |= {format.id_of(place): place.resolve() for place in places}
    return found


def _by_content(workspace: Workspace, prefix: str) -> dict[str, Path]:
    """A file that was renamed still has its id inside."""
    from storage.actions.browse import glances
    from storage.actions.survey import Survey

    survey = Survey(workspace)
    renamed = [file for file in survey.outdated() if not is_unique(file.session)]
    entries = [*survey.entries(), *glances(survey, renamed)]
    return {entry.session: Path(entry.path) for entry in entries if entry.session.startswith(prefix)}


def _newest(workspace: Workspace) -> Path:
    """The one last written to, of those that the list shows. One whose file is gone comes after all others."""
    from storage.actions.browse import glances
    from storage.actions.survey import Survey

    survey = Survey(workspace)
    current = {entry.path: entry for entry in survey.entries()}
    in_folders = {file.path for file in survey.in_folders}
    for file in sorted(survey.files, key=lambda file: file.path not in in_folders):
        known = current.get(file.path)
        for entry in [known] if known and known.stamp == file.stamp else glances(survey, [file]):
            if entry.listed:
                return Path(entry.path)
    raise NinefoldError("There are no sessions yet.", "Give a session file, or try `ninefold demo`.")

"""Erases a session's whole line from the store, and keeps it from being stored again."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ninefold.conversation.rows import Act
from ninefold.errors import NinefoldError
from ninefold.text import plural
from storage.actions.load import load_session, read_snapshot
from storage.actions.survey import Survey
from storage.actions.unwanted import Unwanted, is_unique
from storage.formats import FORMATS
from storage.store import operations, sources, work
from storage.store.erase import erase
from storage.workspace import Workspace

REMAINS = "The agent's own files remain; ninefold will not store or list them again."


@dataclass(frozen=True)
class Doomed:
    """What forgetting a session would erase."""

    sessions: dict[str, str]  # Paths, with their ids.
    side_files: list[str]
    lines: tuple[str, ...] = ()

    @property
    def description(self) -> str:
        sides = f" and {plural(len(self.side_files), 'side file')}" * bool(self.side_files)
        return f"{plural(len(self.sessions), 'session')}{sides} from the store, with drafts, pins and history"

    def warning(self, path: str) -> str:
        return "" if Path(path).exists() else " (the only copy)"


def doomed(workspace: Workspace, *paths: Path) -> Doomed:
    """Their lines, other copies of those sessions, and forks that read their history from them."""
    store, survey = workspace.store, Survey(workspace)
    ids = {file.path: file.session for file in survey.files}
    ids |= {place: stored.session for place, stored in survey.stored.items() if stored.session}
    owned = store.query("SELECT owner, path FROM side_files")
    # A fork's parent is its side file, but also a session in its own right.
    apart = {file.path for file in survey.in_folders}
    apart |= {place for place, entry in survey.catalogued.items() if not entry.empty and not entry.subagent}
    copies, forks = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for place, id in ids.items():
        copies[id if is_unique(id) else place].append(place)
    for owner, side in owned:
        forks[side] += [owner] * (side in apart)
    for file in survey.outdated():  # No sync has seen these.
        for ancestor in FORMATS[file.format].ancestors(Path(file.path)):
            forks[str(ancestor.resolve())].append(file.path)
    earlier: set[str] = set()  # Paths that sessions had before they were moved, which may still name their lines.
    stored = set(map(Path, survey.stored))
    beside = {Path(side) for owner, side in owned if Path(side).is_relative_to(Path(owner).with_suffix(""))}
    line: dict[str, str] = {}
    waiting = list(map(str, paths))
    for member in waiting:
        if member in line:
            continue
        id = line[member] = ids.get(member, "")
        made = operations.creator(store, id)
        names = [made.line if made else member, *_lines(workspace, id)]
        earlier.update(names)
        log = [operation for name in names for operation in operations.of_line(store, name)]
        waiting += [side.path for operation in log for side in (operation.source, operation.target)]
        waiting += copies[id] + forks[member]
        waiting += [str(side) for side in _subagents(workspace, Path(member), stored) if side not in beside]
    sides = {side for owner, side in owned if owner in line} - apart
    return Doomed(line, sorted(sides.difference(line)), tuple(earlier))


def excluded(workspace: Workspace) -> list[Path]:
    """The sessions that were stored before the config excluded their project."""
    survey = Survey(workspace)
    sessions = [path for path, stored in survey.stored.items() if stored.session] if workspace.config.exclude else []
    return [Path(path) for path in sessions if any(map(survey.unwanted.excluded, _projects(survey, path)))]


def _projects(survey: Survey, path: str) -> Iterator[str]:
    """A hook or a draft stores a session without cataloguing it, and a rewritten file may have lost its project."""
    if (entry := survey.catalogued.get(path)) and entry.project:
        yield entry.project
        return
    for snapshot in sources.versions(survey.workspace.store, Path(path)):
        with suppress(NinefoldError):
            yield survey.unwanted.project(FORMATS[snapshot.format], read_snapshot(survey.workspace, snapshot))


def forget(workspace: Workspace, doomed: Doomed) -> None:
    """The agent's own files are not touched."""
    paths = [*doomed.sessions, *doomed.side_files, *doomed.lines]
    if not erase(workspace.store, paths, _names(doomed)):
        cause = "It is forgotten, but another program is reading the store, whose log still holds the text."
        raise NinefoldError(cause, "Close that program; the log is emptied when the last one lets go of the store.")


def remember(workspace: Workspace, path: Path) -> bool:
    """Let a forgotten session be stored again, from the agent's file. False if it was not forgotten."""
    session = load_session(workspace, path)
    ancestor = Unwanted(workspace).forgotten_ancestor(session.format, path)
    if ancestor and session.format.id_of(ancestor) != session.id:
        parent = session.format.id_of(ancestor)
        raise NinefoldError(f"It reads its history from {parent}, which is forgotten.", "Undo that one first.")
    sides = [str(side.resolve()) for side in session.format.side_files(path)]
    family = [path]
    for member in family:
        family += [side for side in _subagents(workspace, member) if side not in family]
    names = _names(Doomed({str(member): session.format.id_of(member) for member in family}, sides))
    with workspace.store.write() as db:
        return bool(db.conn.executemany("DELETE FROM forgotten WHERE name = ?", [[name] for name in names]).rowcount)


def _names(doomed: Doomed) -> list[str]:
    return [*doomed.sessions, *filter(is_unique, doomed.sessions.values()), *doomed.side_files]


def _lines(workspace: Workspace, id: str) -> list[str]:
    lines = work.lines_named(workspace.store, id) if is_unique(id) else []
    return [line for line in lines if any(format.id_of(Path(line)) == id for format in FORMATS.values())]


def _subagents(workspace: Workspace, path: Path, stored: Collection[Path] = ()) -> Iterator[Path]:
    """Some agents keep these among the sessions, and not with the side files."""
    with suppress(NinefoldError):  # A session that cannot be read can still be forgotten.
        session = load_session(workspace, path)
        calls = (row for row in session.conversation.rows if row.tool and row.tool.act is Act.DELEGATE)
        for side in dict.fromkeys(session.format.subagent(session.transcript, call, stored) for call in calls):
            with suppress(NinefoldError):
                # A call can also name a session that it did not start.
                if side and load_session(workspace, side, skim=True).transcript.subagent:
                    yield side.resolve()

"""Brings the store up to date with the agents' folders."""

from collections.abc import Generator, Sequence
from pathlib import Path

from msgspec import Struct

from ninefold.errors import NinefoldError
from storage.actions.survey import Found, Survey
from storage.actions.unwanted import Unwanted, is_conversation
from storage.formats import FORMATS, HEAD, format_of
from storage.formats.format import Format
from storage.store import sources
from storage.store.catalogue import Entry
from storage.workspace import Workspace

SMALL = 2**24  # Bytes that take less time to store than workers take to start.


class Synced(Struct):
    file: Found
    entries: list[Entry] = []  # Its own and its subagents', where they changed.
    problem: str = ""  # Why it was not stored.
    notices: list[str] = []


def pending(survey: Survey, side_files: bool = True) -> list[Found]:
    """What a sync has to do, newest first. Looking for `side_files` of unchanged sessions takes longer."""
    outdated = {file.path for file in survey.outdated()}
    files = [file for file in survey.files if file.path in outdated or (side_files and survey.has_new_side_files(file))]
    return [file for file in files if not _is_excluded(survey, file)]


def sync(workspace: Workspace, files: Sequence[Found], background: bool = False) -> Generator[Synced, None, None]:
    """Store and index these. It can be stopped at any point; in the `background` it leaves this process free."""
    if not files:
        return
    workspace.store.prepare()
    if background or (files[1:] and sum(file.stamp[0] for file in files) > SMALL):
        from storage.actions.workers import in_workers

        yield from in_workers(workspace, files, politely=background)
    else:
        from storage.actions.keep import keep

        yield from (keep(workspace, file) for file in files)


def start_again(workspace: Workspace) -> list[str]:
    """Has the next sync make all derived data anew, and replace damaged copies. Says which those are."""
    from storage.store.erase import erase_derived

    damaged = []
    for path in sources.stored_files(workspace.store):
        try:
            sources.verify(workspace.store, Path(path))
        except sources.DamagedCopy as error:
            damaged += [f"{error.cause} Its file is {'stored again' if sources.stamp_of(path) else 'gone'}."]
    erase_derived(workspace.store)
    return damaged


def sync_session(workspace: Workspace, path: Path) -> bool:
    """Store one session's new bytes and its side files, without indexing. False if it is forgotten or excluded."""
    path = path.resolve()
    with path.open("rb") as stream:
        format = format_of(path, stream.read(HEAD))
    return bool(store_session(workspace, format, path))


def store_session(workspace: Workspace, format: Format, path: Path) -> list[Path]:
    """The conversations that it stored: this one, and any among its side files."""
    store, unwanted = workspace.store, Unwanted(workspace)
    if unwanted.file(format, path):
        return []
    known = sources.stored_file(store, path)
    sources.keep_file(store, path, format.name, (known and known.session) or format.id_of(path))
    wanted = (side for side in format.side_files(path) if not unwanted.side_file(format, side))
    sides = {side.resolve(): format.id_of(side) * is_conversation(side) for side in wanted}
    sources.add_side_files(store, path, sides)
    for side, session in sides.items():
        sources.keep_file(store, side, format.name, session)
    if Unwanted(workspace).forgotten(path, format.id_of(path)):  # By another process, while this one was storing it.
        from storage.actions.forget import doomed, forget

        forget(workspace, doomed(workspace, path))
        return []
    return [path, *(side for side, session in sides.items() if session)]


def first_run_notice(survey: Survey) -> str:
    """Empty once anything has been catalogued."""
    if survey.catalogued or not survey.files:
        return ""
    return (
        "Agents delete old sessions, so ninefold keeps compressed copies, on this machine only, in "
        f"{survey.workspace.store.path}. `exclude` in the config leaves projects out."
    )


def _is_excluded(survey: Survey, file: Found) -> bool:
    if entry := survey.catalogued.get(file.path):
        return survey.unwanted.excluded(entry.project)
    try:
        return not file.gone and survey.unwanted.file(FORMATS[file.format], Path(file.path))
    except (NinefoldError, OSError):
        return False  # The sync reports it.

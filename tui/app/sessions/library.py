"""What the list knows, from the first moment until the store has caught up. This runs in a thread."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from threading import Event

from storage.actions.browse import glances
from storage.actions.survey import Survey
from storage.actions.sync import first_run_notice, pending, sync
from storage.store.catalogue import Entry
from storage.workspace import Workspace

SCREENFUL = 40
PAUSE = 0.4  # Seconds between updates.


@dataclass
class Library:
    entries: dict[str, Entry] = field(default_factory=dict)
    doing: str = ""  # Empty once there is nothing left to do.
    done: int = 0
    total: int = 0
    problems: list[str] = field(default_factory=list)
    greeting: str = ""  # On the first run.


def updates(workspace: Workspace, stop: Event, first: bool, give_way: Callable[[], None]) -> Iterator[Library]:
    """Each is a copy, for the interface to keep. The `first` look starts from what the store remembers."""
    due = 0.0
    with closing(_steps(workspace, first)) as steps:
        for library, urgent in steps:
            give_way()
            if stop.is_set():
                return
            if urgent or time.monotonic() > due:
                yield replace(library, entries=dict(library.entries), problems=list(library.problems))
                due = time.monotonic() + PAUSE


def _steps(workspace: Workspace, first: bool) -> Generator[tuple[Library, bool], None, None]:
    survey = Survey(workspace)
    if first and (remembered := survey.remembered()):
        yield Library({entry.path: entry for entry in remembered}, doing="Looking"), True
    library = Library({entry.path: entry for entry in survey.entries()}, greeting=first_run_notice(survey))
    unknown = [file for file in survey.outdated() if file.path not in library.entries]
    library.doing, library.total = "Reading" * bool(unknown), len(unknown)
    if library.entries:
        yield library, True
    listed = 0
    for entry in glances(survey, unknown):
        library.entries[entry.path] = entry
        library.done, listed = library.done + 1, listed + entry.listed
        if listed >= SCREENFUL:
            yield library, False
    yield library, True
    files = pending(survey)
    library.doing, library.done, library.total = "Storing", 0, len(files)
    with closing(sync(workspace, files, background=True)) as steps:
        for synced in steps:
            library.entries |= {entry.path: entry for entry in synced.entries if survey.admits(entry)}
            library.problems += filter(None, [synced.problem])
            library.done += 1
            yield library, False
    if files:  # Also what another process stored meanwhile.
        library.entries |= {entry.path: entry for entry in Survey(workspace).entries()}
    library.doing = ""
    yield library, True

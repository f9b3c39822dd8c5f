"""The list of sessions: what the catalogue has, and a glance at each file that it does not have yet."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from ninefold.errors import NinefoldError
from storage.actions.survey import Found, Survey
from storage.formats import FORMATS
from storage.store import operations
from storage.store.catalogue import Details, Entry
from storage.workspace import Workspace

ORDERS: dict[str, Callable[[Entry], Any]] = {
    "newest": lambda entry: (-entry.updated, -entry.stamp[1]),
    "oldest": lambda entry: (entry.updated, entry.stamp[1]),
    "largest": lambda entry: -entry.tokens,
    "project": lambda entry: (not entry.project, entry.folder.casefold(), -entry.updated),
    "title": lambda entry: entry.title.casefold(),
}
DAY = 86_400


@dataclass(frozen=True)
class Filter:
    project: str = ""  # A path that it is in, or a part of its name.
    agent: str = ""  # The name of a format.
    since: float = 0
    until: float = float("inf")
    compacted: bool = False
    folder: str = ""  # Its name exactly.

    def admits(self, entry: Entry) -> bool:
        return (
            self.since <= max(entry.updated, 0) < self.until
            and self.agent in ("", entry.format)
            and (entry.compactions > 0 or not self.compacted)
            and self.folder in ("", entry.folder)
            and (
                self.project.casefold() in entry.folder.casefold()
                or PurePath(entry.project).is_relative_to(self.project)
            )
        )


def days_ago(days: float) -> float:
    return time.time() - days * DAY


def arranged(entries: Iterable[Entry], filter: Filter, order: str = "newest") -> list[Entry]:
    """A line stands where its best member would, with the sessions that we made after the one that they came from."""
    lines: dict[str, list[Entry]] = {}
    listed = (entry for entry in entries if entry.listed and filter.admits(entry))
    for entry in sorted(listed, key=ORDERS[order]):
        lines.setdefault(entry.line, []).append(entry)
    for members in lines.values():
        members.sort(key=lambda entry: (bool(entry.parent), entry.inherited, entry.updated))
    return [entry for members in lines.values() for entry in members]


def glances(survey: Survey, files: Iterable[Found], whole: bool = False) -> Iterator[Entry]:
    """Entries for files that the catalogue lacks, from their two ends unless `whole`. Nothing is stored."""
    from storage.actions.describe import entry_of
    from storage.actions.glance import glance
    from storage.actions.load import load_session
    from storage.session import Session

    workspace = survey.workspace
    for file in files:
        path, format = Path(file.path), FORMATS[file.format]
        made = operations.creator(workspace.store, file.session) if file.path in survey.stored else None
        try:
            if whole or file.gone or made:
                entry = entry_of(load_session(workspace, path), file.stamp)
            else:
                entry = entry_of(Session(format, glance(format, path), file.path), file.stamp, counted=False)
                entry.glanced = True
        except Exception:  # A sync says what is wrong with it.
            continue
        entry.gone, entry.parent = file.gone, made.source.path if made else ""
        if survey.admits(entry) and not survey.unwanted.forgotten_ancestor(format, path):
            yield entry


def read_details(workspace: Workspace, entry: Entry, counted: bool) -> tuple[Details, Mapping[str, int]]:
    """From the session itself. If `counted`, with what fills its context, which a sync is too quick to find out."""
    from storage.actions.describe import details_of
    from storage.actions.load import load_session

    session = load_session(workspace, Path(entry.path))
    return details_of(session), session.meter.shares if counted else {}


def resume_command(entry: Entry) -> str:
    from storage.actions.glance import glance

    path, format = Path(entry.path), FORMATS[entry.format]
    if not path.exists():
        raise NinefoldError("The agent's file for this session is gone.", "Restore it first.")
    return format.resume(glance(format, path))

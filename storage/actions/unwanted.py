"""The sessions that are never stored or listed: those that were forgotten, and those of excluded projects."""

from contextlib import suppress
from fnmatch import fnmatch
from os.path import expanduser
from pathlib import Path, PurePath

from ninefold.errors import NinefoldError
from storage.formats.format import Format
from storage.workspace import Workspace


def is_unique(session: str) -> bool:
    """Whether an id names one session wherever its file is moved. A short one may be only a file's name."""
    return len(session) >= 32


def is_conversation(side_file: Path) -> bool:
    return ".jsonl" in side_file.suffixes


class Unwanted:
    def __init__(self, workspace: Workspace) -> None:
        self._forgotten = {name for (name,) in workspace.store.query("SELECT name FROM forgotten")}
        self._patterns = [expanduser(pattern).rstrip("/\\") for pattern in workspace.config.exclude]  # noqa: PTH111

    def forgotten(self, path: Path | str, session: str) -> bool:
        return str(path) in self._forgotten or session in self._forgotten

    def excluded(self, project: str) -> bool:
        """A pattern names the project's folder or one above it, by its path or its name."""
        if not project or not self._patterns:
            return False
        folders = [PurePath(project), *PurePath(project).parents]
        names = [name for folder in folders for name in (str(folder), folder.name) if name]
        return any(name == pattern or fnmatch(name, pattern) for name in names for pattern in self._patterns)

    def file(self, format: Format, path: Path) -> bool:
        if self.forgotten(path, format.id_of(path)):
            return True
        if not self._patterns:
            return False
        from storage.actions.glance import glance

        return self.excluded(glance(format, path).conversation.project)

    def side_file(self, format: Format, path: Path) -> bool:
        """One that is a conversation too can belong to another project, as the parent of a fork can."""
        with suppress(NinefoldError):
            if is_conversation(path):
                return self.file(format, path.resolve())
        return self.forgotten(path.resolve(), "")

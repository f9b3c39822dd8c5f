"""The sessions that are never stored or listed: those that were forgotten, and those of excluded projects."""

from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from os.path import expanduser, isabs, realpath
from pathlib import Path, PurePath

from ninefold.errors import NinefoldError
from storage.formats.format import Format, Transcript
from storage.workspace import Workspace


def is_unique(session: str) -> bool:
    """Whether an id names one session wherever its file is moved. A short one may be only a file's name."""
    return len(session) >= 32


def is_conversation(side_file: Path) -> bool:
    return ".jsonl" in side_file.suffixes


class Unwanted:
    def __init__(self, workspace: Workspace) -> None:
        self._forgotten = {name for (name,) in workspace.store.query("SELECT name FROM forgotten")}
        patterns = [expanduser(pattern).rstrip("/\\") for pattern in workspace.config.exclude]  # noqa: PTH111
        # Agents record their folder with its links resolved.
        self._patterns = {*patterns, *map(realpath, filter(isabs, patterns))}
        self._folders: dict[Path, str] = {}

    def forgotten(self, path: Path | str, session: str) -> bool:
        return str(path) in self._forgotten or session in self._forgotten

    def forgotten_ancestor(self, format: Format, path: Path) -> Path | None:
        """A fork would bring that one's text back."""
        ancestors = format.ancestors(path) if self._forgotten else []
        return next((file for file in ancestors if self.forgotten(file.resolve(), format.id_of(file))), None)

    def excluded(self, project: str) -> bool:
        """A pattern names the project's folder or one above it, by its path or its name."""
        if not project or not self._patterns:
            return False
        folders = [PurePath(project), *PurePath(project).parents]
        names = [name for folder in folders for name in (str(folder), folder.name) if name]
        return any(name == pattern or fnmatch(name, pattern) for name in names for pattern in self._patterns)

    def file(self, format: Format, path: Path) -> bool:
        if self.forgotten(path, format.id_of(path)) or self.forgotten_ancestor(format, path):
            return True
        if not self._patterns:
            return False
        from storage.actions.glance import glance

        return self.excluded(self.project(format, glance(format, path)))

    def project(self, format: Format, transcript: Transcript) -> str:
        """A file that holds only a title or a queued prompt names no folder, so it goes by the files beside it."""
        conversation, folder = transcript.conversation, transcript.path.parent
        if conversation.project or conversation.rows:
            return conversation.project
        if folder not in self._folders:
            self._folders[folder] = next(filter(None, _projects_in(format, folder)), "")
        return self._folders[folder]

    def side_file(self, format: Format, path: Path) -> bool:
        """One that is a conversation too can belong to another project, as the parent of a fork can."""
        with suppress(NinefoldError):
            if is_conversation(path):
                return self.file(format, path.resolve())
        return self.forgotten(path.resolve(), "")


def _projects_in(format: Format, folder: Path) -> Iterator[str]:
    from storage.actions.glance import glance

    for path in filter(Path.is_file, folder.glob("*.jsonl")):
        with suppress(NinefoldError, OSError):
            yield glance(format, path).conversation.project

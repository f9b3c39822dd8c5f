"""Puts our hooks into Claude Code's settings, takes them out, and says where they are."""

import json
import os
import shlex
import stat
from collections.abc import Callable
from dataclasses import dataclass
from difflib import unified_diff
from io import BytesIO
from pathlib import Path

from ninefold.errors import NinefoldError
from storage.config import data_folder
from storage.files import write_atomically
from storage.formats.claude_code import ClaudeCode, hooks
from storage.formats.claude_code.hooks import Json
from storage.json_text import rewritten
from storage.processes import own_command


@dataclass(frozen=True)
class Change:
    """To one settings file. Nothing is written until `apply`."""

    path: Path
    before: str
    after: str

    @property
    def diff(self) -> str:
        sides = self.before.splitlines(), self.after.splitlines()
        return "\n".join(unified_diff(*sides, str(self.path), str(self.path), lineterm=""))

    def apply(self) -> None:
        if _read(self.path)[0] != self.before:
            raise NinefoldError(f"{self.path} changed meanwhile.", "It was left alone; run the command again.")
        target = self.path.resolve()  # Settings are often a link into a repository of dotfiles.
        mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600
        if not mode & stat.S_IWUSR:
            raise NinefoldError(f"{target} is read-only.", "It was left alone; make it writable and try again.")
        write_atomically(target, BytesIO(self.after.encode()))
        target.chmod(mode)


@dataclass(frozen=True)
class Standing:
    scope: str
    path: Path
    installed: bool
    problem: str = ""


def settings_files(project: Path) -> dict[str, Path]:
    return hooks.settings_files(ClaudeCode().config(), project.absolute())


def installing(path: Path) -> Change:
    return _change(path, lambda settings: hooks.with_hooks(settings, _command()))


def uninstalling(path: Path) -> Change:
    return _change(path, hooks.without_hooks)


def standing(scope: str, path: Path) -> Standing:
    try:
        settings = _read(path)[1]
    except NinefoldError as error:
        return Standing(scope, path, False, error.cause)
    installed, problem = bool(hooks.own_commands(settings)), ""
    if hooks.switched_off(settings):
        problem = "These settings switch off all hooks."
    elif installed and hooks.with_hooks(settings, _command()) != settings:
        problem = "They are incomplete, or call another ninefold or store than this one; install them again."
    return Standing(scope, path, installed, problem)


def _command() -> str:
    """The agent's environment may lack the variable that moved our store."""
    moved = f"NINEFOLD_HOME={shlex.quote(str(data_folder()))} " if os.environ.get("NINEFOLD_HOME") else ""
    return moved + own_command()


def _change(path: Path, edit: Callable[[Json], Json]) -> Change:
    text, settings = _read(path)
    edited = edit(settings)
    return Change(path, text, text if edited == settings else rewritten(_as_document(text), edited))


def _read(path: Path) -> tuple[str, Json]:
    try:
        text = path.read_bytes().decode() if path.exists() else ""
        return text, hooks.check(json.loads(_as_document(text).encode()))
    except (ValueError, RecursionError, OSError) as error:
        cause = f"{path} cannot be read as settings: {getattr(error, 'strerror', error)}."
        raise NinefoldError(cause, "It was left alone; correct it and try again.") from None


def _as_document(text: str) -> str:
    return text if text.strip("\ufeff \t\r\n") else "{}\n"

"""Every file that the tool calls created, edited, moved or deleted."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ninefold.conversation.rows import Act, Change, Kind, Row
from ninefold.summary.facts import shell
from ninefold.text import one_line

EXTENSIONS = (
    "py|pyi|js|jsx|mjs|cjs|ts|tsx|go|rs|rb|java|kt|swift|c|h|cc|cpp|hpp|cs|php|sh|sql|md|mdx|rst|txt|json|jsonl|ya?ml"
    "|toml|ini|cfg|xml|html|css|scss|vue|svelte|lock|csv|proto|tf|ex|exs|lua|dart|scala|ipynb"
)
_CHANGES_FILES = re.compile(r"\b(?:rm|mv|sed -i|cat >)")
_TEMPORARY = re.compile(r"(?:/private)?/(?:tmp|var/folders|dev)/")


@dataclass
class ChangedFile:
    path: str  # Relative to the project, if it is inside.
    number: int  # The first row that changed it.
    verb: str  # What has become of it.
    last: int = 0
    changes: list[Change] = field(default_factory=list)
    said: list[Row] = field(default_factory=list)  # The agent's replies that led straight to a change.
    by_command: bool = True  # No edit tool touched it.

    @property
    def item(self) -> str:
        last = f", last in #{self.last}" if self.last != self.number else ""
        return f"- #{self.number} {self.path}: {self.verb}{last}"

    @property
    def scratch(self) -> bool:
        """Whether nobody would miss it."""
        return self.verb == "created, then deleted" or is_temporary(self.path)


def is_temporary(path: str) -> bool:
    return bool(_TEMPORARY.match(path))


def relative(path: str, project: str) -> str:
    root, path = project.rstrip("/\\"), posixpath.normpath(path) if "./" in path else path
    inside = root and path.startswith((f"{root}/", f"{root}\\"))
    return one_line(path[len(root) + 1 :] if inside else path, 400)


def split_path(path: str) -> tuple[str, str]:
    """The folder with its last separator, and the name."""
    cut = max(path.rfind("/"), path.rfind("\\")) + 1
    return path[:cut], path[cut:]


def changed_files(history: Sequence[Row], project: str = "") -> list[ChangedFile]:
    """In the order in which they were first changed."""
    files: dict[str, ChangedFile] = {}
    reply: Row | None = None
    for row in history:
        if row.kind in (Kind.REPLY, Kind.PROMPT):
            reply = row if row.kind is Kind.REPLY else None
        if not (tool := row.tool):
            continue
        changes = tool.changes
        if not changes and tool.act is Act.RUN and _CHANGES_FILES.search(row.text):
            changes = shell.file_changes(row.text)
        for change in changes if tool.answered and not tool.failed else ():
            path = relative(change.path, project)
            file = files.setdefault(path, ChangedFile(path, row.number, ""))
            file.verb, file.last = _verb(file.verb, change, project), row.number
            file.by_command = file.by_command and not tool.changes
            file.changes.append(change)
            file.said += [reply] if reply else []
            if change.verb == "moved" and (source := files.get(relative(change.old, project))):
                source.verb, source.last = f"moved to {path}", row.number
        reply = None
    return [file for file in files.values() if not (file.by_command and is_temporary(file.path))]


def _verb(so_far: str, change: Change, project: str) -> str:
    if change.verb == "moved":
        return f"moved from {relative(change.old, project)}"
    if change.verb == "deleted":
        return "created, then deleted" if so_far.startswith("created") else "deleted"
    return change.verb if not so_far or so_far.endswith("deleted") or so_far.startswith("moved to") else so_far

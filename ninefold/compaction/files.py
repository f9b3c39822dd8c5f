"""The most recently touched files, read again from disk."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from ninefold.compaction.draft import Attachment
from ninefold.conversation.rows import Act, Row
from ninefold.conversation.secrets import is_secret

MOST_FILES = 5
LARGEST_FILE = 8 * 2**20
_NUMBERED_LINE = re.compile(r"(?m)^ *(\d+)[\t→](.*)$")


@dataclass(frozen=True)
class Reread:
    attachment: Attachment
    line: int  # Where the agent last worked, counted from zero.


def recent_files(history: Sequence[Row], recorded_project: str, project: Path) -> list[Reread]:
    """`recorded_project` is the folder as the session names it; `project` is where it is now."""
    touches: dict[str, list[Row]] = {}
    for row in reversed(history):
        if row.tool and row.tool.answered and not row.tool.failed:
            for path in row.tool.paths:
                touches.setdefault(_relative(path, recorded_project), []).append(row)
    found = []
    for name, rows in touches.items():
        text = _read(project, name)
        if text is None:
            continue
        if isinstance(text, FileNotFoundError):
            found.append(Reread(Attachment("file", name, "", "gone"), 0))
        else:
            status, line = _compared(name, text, rows[::-1], recorded_project)
            found.append(Reread(Attachment("file", name, text, status, _digest(text)), line))
        if len(found) == MOST_FILES:
            break
    return found


def has_changed(attachment: Attachment, project: Path) -> bool:
    text = _read(project, attachment.name)
    return (_digest(text) if isinstance(text, str) else "") != attachment.digest


def _relative(path: str, project: str) -> str:
    """One name for a file, however the call spelled its path."""
    path, project = os.path.normpath(path), os.path.normpath(project or "\0")
    return path.removeprefix(project.rstrip("/\\"))[1:] if Path(path).is_relative_to(project) else path


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _read(project: Path, name: str) -> str | FileNotFoundError | None:
    """None for anything that may not be attached: outside the project, secret, not a regular file, or not text."""
    try:
        path = (project / name).resolve()
        if not path.is_relative_to(project.resolve()) or is_secret(name) or is_secret(str(path)):
            return None
        if path.stat().st_size > LARGEST_FILE or not path.is_file():
            return None
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError as gone:
        return gone
    except (OSError, ValueError, RuntimeError):
        return None
    return None if "\0" in text or "PRIVATE KEY-----" in text else text


def _compared(name: str, text: str, rows: list[Row], project: str) -> tuple[str, int]:
    """Whether the disk still holds what the agent last saw, found by replaying its reads and edits."""
    seen: list[str] = []  # Passages that the file held, as far as the agent knows.
    whole = False
    latest = ""
    for row in rows:
        assert row.tool
        if row.tool.act is Act.READ:
            lines = _NUMBERED_LINE.findall(row.tool.output)
            passage = "\n".join(line for _, line in lines) if lines else row.tool.output
            # Without line numbers, output may be a notice and not the file.
            if lines or passage.strip() in text:
                limited = row.tool.line or len(lines) >= 2_000
                seen, whole, latest = [passage], bool(lines) and not limited, passage
        for change in row.tool.changes:
            if _relative(change.path, project) != name:
                continue
            latest = change.new
            if change.verb != "edited" or not change.old:
                seen, whole = [change.new], change.verb != "edited"
            elif any(change.old in passage for passage in seen):
                seen = [passage.replace(change.old, change.new) for passage in seen]
            else:
                seen, whole = [change.new], False
    seen = [passage.replace("\r\n", "\n").strip() for passage in seen]
    same = seen == [text.strip()] if whole else all(passage in text for passage in seen)
    position = text.find(latest.strip()[:200])
    last = rows[-1].tool
    line = text.count("\n", 0, position) if position >= 0 else max(0, last.line - 1 if last else 0)
    return "unchanged" if same else "changed", line

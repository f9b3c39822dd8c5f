"""Claude Code: its session files, and what it keeps beside them."""

import os
import re
import shlex
import shutil
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from ninefold.conversation.rows import Row, Todo
from ninefold.tokens.meter import Limits
from storage.formats import jsonl
from storage.formats.format import Format, Transcript
from storage.processes import is_running

AUTO_COMPACT_MARGIN = 33_000
_SMALL_WINDOW = re.compile(r"claude-(3|(opus|sonnet|haiku)-4(-[0-6])?(?!-?\d\b))|^(?!.*claude).")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SAFE_NAME = re.compile(r"\w[\w-]*")
_OWN_KEYS = {b"parentUuid", b"sessionId", b"leafUuid", b"isSidechain", b"isSnapshotUpdate"}


class ClaudeCode(Format):
    name = "claude-code"
    agent = "Claude Code"
    speaker = "claude"

    def recognises(self, path: Path, head: bytes) -> bool:
        return any(key in _OWN_KEYS for key, _ in jsonl.outer_fields(head))

    def config(self) -> Path:
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").expanduser()

    def folder(self) -> Path:
        return self.config() / "projects"

    def files(self) -> Iterator[Path]:
        return self.folder().glob("*/*.jsonl")

    def read(self, path: Path, stream: BinaryIO) -> Transcript:
        from storage.formats.claude_code import reader

        return _named(reader.read(path, stream))

    def skim(self, path: Path, stream: BinaryIO) -> Transcript:
        from storage.formats.claude_code import reader

        transcript = reader.read(path, stream, skim=True)
        if any(row.blocks is reader.EMPTIED for row in transcript.conversation.context):
            stream.seek(0)  # The session went back to before a compaction.
            return self.read(path, stream)
        return _named(transcript)

    def successor(self, source: Transcript, stream: BinaryIO, rows: Sequence[Row], tokens: int) -> tuple[Path, bytes]:
        from uuid import uuid4

        from storage.formats.claude_code.writer import session_bytes

        id = str(uuid4())
        folder = source.path.parents[2] if source.path.parent.name == "subagents" else source.path.parent
        return folder / f"{id}.jsonl", session_bytes(source, id, rows, tokens)

    def limits(self, transcript: Transcript, window: int | None) -> Limits:
        conversation = transcript.conversation
        largest = max((row.reply.input for row in conversation.rows if row.reply), default=0)
        automatic = [event.tokens for event in conversation.compactions if event.trigger == "auto" and event.tokens]
        chose_large = transcript.details.get("largeWindow")
        small = 100_000 < automatic[-1] < 200_000 if automatic else _SMALL_WINDOW.search(conversation.model)
        setting = os.environ.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "")
        window = window or (int(setting) if setting.isdecimal() else None)
        size = window or (200_000 if small and not chose_large and largest <= 200_000 else 1_000_000)
        return Limits(size, max(size - AUTO_COMPACT_MARGIN, size // 2), assumed=not window)

    def resume(self, transcript: Transcript) -> str:
        own = transcript.path.is_relative_to(self.folder().resolve()) and _UUID.fullmatch(transcript.path.stem)
        command = f"claude --resume {shlex.quote(transcript.id if own else str(transcript.path))}"
        usable = own and transcript.cwd.isprintable() and Path(transcript.cwd).is_absolute()
        return f"cd {shlex.quote(transcript.cwd)} && {command}" if usable and Path(transcript.cwd).is_dir() else command

    def switch(self, transcript: Transcript) -> str:
        return f"/resume {transcript.id}"

    def is_live(self, transcript: Transcript) -> bool:
        for path in (self.config() / "sessions").glob("*.json"):
            claim = _json(path)
            # A claim that cannot be read may be about this session.
            if claim.get("sessionId", transcript.id) == transcript.id and is_running(claim.get("pid", path.stem)):
                return True
        return False

    def plan(self, transcript: Transcript) -> str:
        slug = transcript.details.get("slug") or ""
        path = self.config() / "plans" / f"{slug}.md"
        if _SAFE_NAME.fullmatch(slug) and path.is_file() and not path.is_symlink():
            return path.read_text(encoding="utf-8", errors="replace")
        return ""

    def todos(self, transcript: Transcript) -> list[Todo] | None:
        paths = sorted((self.config() / "tasks" / transcript.id).glob("*.json"), key=lambda path: path.stem.zfill(9))
        tasks = [task for task in map(_json, paths) if "subject" in task]
        return [Todo(str(task.get("id")), str(task["subject"]), str(task.get("status"))) for task in tasks] or None

    def hand_over(self, source: Transcript, target: Transcript) -> None:
        from storage.formats.claude_code.checkpoints import copy_backups

        tasks = self.config() / "tasks"
        if (tasks / source.id).is_dir() and _SAFE_NAME.fullmatch(source.id):
            skip = shutil.ignore_patterns(".lock")
            shutil.copytree(tasks / source.id, tasks / target.id, ignore=skip, dirs_exist_ok=True)
        copy_backups(self.config() / "file-history", target.id, target.details["backups"])

    def side_files(self, path: Path) -> Iterator[Path]:
        return (side for side in path.with_suffix("").rglob("*") if side.is_file() and not side.is_symlink())

    def subagent(self, transcript: Transcript, call: Row, stored: Collection[Path] = ()) -> Path | None:
        folder = transcript.path.with_suffix("") / "subagents"
        for meta in folder.glob("*.meta.json"):
            if _json(meta).get("toolUseId") == call.blocks[0].get("id"):
                return meta.with_name(meta.name.removesuffix(".meta.json") + ".jsonl")
        named = re.search(r"agentId: (\w+)", call.tool.output if call.tool else "")
        places = [place / f"agent-{named[1]}.jsonl" for place in (folder, transcript.path.parent)] if named else []
        return next((place for place in places if place.is_file() or place in stored), None)


def _named(transcript: Transcript) -> Transcript:
    """The client goes by the file's name; records can carry the id of a session that this one continued."""
    if _UUID.fullmatch(transcript.path.stem) or transcript.subagent or not _UUID.fullmatch(transcript.id):
        transcript.id = transcript.path.stem
    return transcript


def _json(path: Path) -> dict[str, Any]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
    except (OSError, ValueError):
        return {}

"""Code-rewind checkpoints. Each is a record tied to a prompt, naming backups in `file-history/<session id>/`."""

import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from storage.formats.claude_code.records import Record

Json = dict[str, Any]
_BACKUP = re.compile(r"[0-9a-f]+@v\d+")
_ORIGIN = re.compile(rf"\w[\w-]*/{_BACKUP.pattern}")


class _Snapshot(msgspec.Struct, rename="camel"):
    tracked_file_backups: dict[str, Json] = {}
    timestamp: Any = None


@dataclass
class Checkpoint:
    """It travels with its prompt's row, since the rows of one new session can come from several files."""

    session: str
    records: list[Record] = field(default_factory=list)

    def snapshot(self) -> _Snapshot:
        snapshot = _Snapshot()
        try:
            for record in self.records:
                if record.snapshot:
                    snapshot = msgspec.json.decode(record.snapshot, type=_Snapshot)
                elif record.tracking_path:
                    snapshot.tracked_file_backups[record.tracking_path] = msgspec.json.decode(record.backup, type=Json)
        except ValueError:
            return _Snapshot()
        return snapshot


def checkpoint_records(checkpoints: Sequence[tuple[str, Checkpoint]]) -> Iterator[Json]:
    """The records that tie each checkpoint to the new uuid given with it."""
    tracked: set[str] = set()
    for uuid, checkpoint in checkpoints:
        snapshot = checkpoint.snapshot()
        files = snapshot.tracked_file_backups
        # Rewinding to a checkpoint that forgot a file would put that file back to its very first state.
        if snapshot.timestamp is None or not tracked <= files.keys():
            continue
        tracked.update(files)
        origins = {}
        for backup in files.values():
            if name := backup.get("backupFileName"):
                # Sessions number their backups alike, so the same name can stand for different contents.
                origin = f"{checkpoint.session}/{name}"
                backup["backupFileName"] = f"{sha256(origin.encode()).hexdigest()[:16]}@v{backup.get('version')}"
                origins[backup["backupFileName"]] = origin
        body = {"messageId": uuid, **msgspec.to_builtins(snapshot)}
        record = {"type": "file-history-snapshot", "messageId": uuid, "snapshot": body, "isSnapshotUpdate": False}
        yield record | {"ninefoldBackups": origins}


def copy_backups(history: Path, session: str, origins: Mapping[str, str]) -> None:
    for name, origin in origins.items():
        if _BACKUP.fullmatch(name) and _ORIGIN.fullmatch(origin) and (history / origin).is_file():
            (history / session).mkdir(mode=0o700, exist_ok=True)
            shutil.copy2(history / origin, history / session / name)

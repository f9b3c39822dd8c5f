"""Codex's own folder: where rollouts lie, what threads are called, and which are open."""

import os
import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from ninefold.errors import NinefoldError
from storage.formats import jsonl

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# Reverting a thread starts another file for it, named with a second id.
NAME = re.compile(
    r"rollout-(?P<day>\d{4}-\d\d-\d\d)T\d\d-\d\d-\d\d-"
    rf"(?P<thread>{UUID.pattern})(?:_(?P<rollout>{UUID.pattern}))?\.jsonl(?P<packed>\.zst)?"
)
ACTIVE, ARCHIVED = "sessions", "archived_sessions"
_NAMES = "session_index.jsonl"
_places: dict[tuple[Path, str], Path] = {}


def own() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").expanduser()


def holds(path: Path) -> bool:
    """The rest of the folder has work trees in it, whose files may come from anyone."""
    return any(path.is_relative_to((own() / name).resolve()) for name in (ACTIVE, ARCHIVED))


def around(path: Path) -> Path | None:
    """The Codex folder that a rollout lies in, which need not be the one in use."""
    if holds(path):
        return own()
    if path.parent.name == ARCHIVED:
        return path.parents[1]
    return path.parents[4] if path.match(f"{ACTIVE}/[0-9][0-9][0-9][0-9]/*/*/*") else None


def place(home: Path, time: str, thread: str) -> Path:
    return home.joinpath(ACTIVE, *time[:10].split("-"), f"rollout-{time[:19].replace(':', '-')}-{thread}.jsonl")


def rollouts(home: Path) -> Iterator[Path]:
    for name in (ARCHIVED, ACTIVE):
        for folder, _, files in os.walk(home / name):
            yield from (Path(folder, file) for file in files if NAME.fullmatch(file))


def current(home: Path) -> list[Path]:
    """One file for each thread: its latest revert, since those ids grow with time, and unpacked if there are both."""
    named = [(name, path) for path in rollouts(home) if (name := NAME.fullmatch(path.name))]
    named.sort(key=lambda pair: (pair[0]["rollout"] or "", not pair[0]["packed"], pair[1].name))
    return list({name["thread"]: path for name, path in named}.values())


def neighbours(path: Path) -> list[Path]:
    """The rollouts that this one can refer to."""
    home = around(path)
    return sorted(rollouts(home) if home else path.parent.glob("rollout-*.jsonl*"))


def rollout_id(path: Path) -> str:
    return path.name.partition(".")[0][-36:]


def neighbour(path: Path, rollout: str) -> Path | None:
    """Places are remembered while they hold, or a sync would walk the whole folder once for each fork."""
    home = around(path) or path.parent
    if not ((known := _places.get((home, rollout))) and known.is_file()):
        _places.update({(home, rollout_id(place)): place for place in reversed(neighbours(path))})
    return known if (known := _places.get((home, rollout))) and known.is_file() else None


def names(home: Path) -> dict[str, str]:
    try:
        status = (home / _NAMES).stat()
        return _names(home / _NAMES, status.st_size, status.st_mtime_ns)
    except (OSError, NinefoldError):
        return {}


@lru_cache(maxsize=2)
def _names(index: Path, *version: int) -> dict[str, str]:
    with index.open("rb") as stream:
        entries = jsonl.records(stream, msgspec.json.Decoder(dict[str, Any]), [])
        return {str(entry.get("id")): str(entry.get("thread_name") or "") for entry in entries}


def give_name(home: Path, thread: str, name: str, time: str) -> None:
    with (home / _NAMES).open("ab+") as index:
        index.seek(max(0, index.tell() - 1))
        torn = index.read(1) not in (b"", b"\n")
        index.write(b"\n" * torn + jsonl.encoded([{"id": thread, "thread_name": name, "updated_at": time}]))


def is_locked(home: Path, thread: str) -> bool:
    """A client locks a thread for as long as it has it loaded."""
    try:
        with (home / "thread-writer-locks" / f"{thread}.lock").open("rb") as lock:
            if sys.platform == "win32":
                return True
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except OSError:
        return True
    return False


def auto_compact_setting() -> int | None:
    import tomllib

    try:
        limit = tomllib.loads((own() / "config.toml").read_text("utf-8")).get("model_auto_compact_token_limit")
    except (OSError, ValueError):
        return None
    return limit if isinstance(limit, int) and limit > 0 else None

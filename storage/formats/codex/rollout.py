"""A thread's records in order, from a plain or packed file and from the files that it was forked from."""

from collections.abc import Iterator
from contextlib import suppress
from io import BufferedReader, BytesIO, RawIOBase
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, cast

import msgspec

from ninefold.errors import NinefoldError
from storage.formats import jsonl
from storage.formats.codex import home

Json = dict[str, Any]

MARK = "ninefold"  # Codex ignores a key that it does not know, so ours can say what it has no field for.
LARGEST_UNPACKED = 2**30
_DECODER = msgspec.json.Decoder(Json)


class Rollout:
    """Iterating gives every record but the opening `session_meta` of each file. It can be done once."""

    def __init__(self, path: Path, stream: BinaryIO) -> None:
        self.unreadable: list[int] = []
        self.notices: list[str] = []
        self.meta, self._records = _opened(path, stream, self.unreadable, self.notices)
        self.ancestors: dict[Path, int] = {}  # Nearest first, each with the ordinal at which it was left.
        self._trace(path)

    def __iter__(self) -> Iterator[Json]:
        for path, end in reversed(self.ancestors.items()):
            with path.open("rb", buffering=2**20) as stream:
                for record in _opened(path, stream, [], self.notices)[1]:
                    if number(record, "ordinal") >= end:
                        break
                    yield record
        yield from self._records

    def _trace(self, path: Path) -> None:
        base = part(self.meta, "history_base")
        places = {_rollout_id(place): place for place in reversed(home.neighbours(path))} if base else {}
        places.pop(_rollout_id(path), None)
        while base:
            # Each place is used once, so a cycle ends like a missing file.
            parent, meta = places.pop(text(base, "thread_id"), None), None
            if parent and parent.is_file():
                with suppress(OSError), parent.open("rb") as stream:
                    meta = _opened(parent, stream, [], [])[0]
            if parent is None or meta is None:
                self.notices.append(
                    f"This session continues rollout {text(base, 'thread_id')}, which cannot be found, so its start is "
                    "missing and Codex cannot resume it. Try `ninefold restore`, or compact what is here."
                )
                return
            self.ancestors[parent] = number(base, "end_ordinal_exclusive")
            base = part(meta, "history_base")


def text(value: object, key: str) -> str:
    found = value.get(key) if isinstance(value, dict) else None
    return found if isinstance(found, str) else ""


def number(value: object, key: str) -> int:
    found = value.get(key) if isinstance(value, dict) else None
    return found if isinstance(found, int) else 0


def part(value: object, key: str) -> Json:
    found = value.get(key) if isinstance(value, dict) else None
    return found if isinstance(found, dict) else {}


def parts(value: object, key: str) -> list[Json]:
    found = value.get(key) if isinstance(value, dict) else None
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def _rollout_id(path: Path) -> str:
    return path.name.partition(".")[0][-36:]


def _opened(path: Path, stream: BinaryIO, unreadable: list[int], notices: list[str]) -> tuple[Json, Iterator[Json]]:
    records = jsonl.records(_unpacked(path, stream, notices), _DECODER, unreadable)
    first = next(records, {})
    if first.get("type") == "session_meta":
        return part(first, "payload"), records
    return {}, chain([first] if first else [], records)


def _unpacked(path: Path, stream: BinaryIO, notices: list[str]) -> BinaryIO:
    if path.suffix != ".zst":
        return stream
    packed = stream.read()
    # Unpacking is far quicker than parsing, so the size is checked first and in full.
    sizes, total = _Unpacker(packed, []), 0
    while size := len(sizes.piece(2**20)):
        if (total := total + size) > LARGEST_UNPACKED:
            cause = f"{path} unpacks to more than the limit of {LARGEST_UNPACKED >> 20:,} MiB."
            raise NinefoldError(cause, "Unpack it with `zstd -d` and open the result.")
    return cast(BinaryIO, BufferedReader(_Unpacker(packed, notices), 2**16))


class _Unpacker(RawIOBase):
    """Gives what can be unpacked, and ends where the data is damaged."""

    def __init__(self, packed: bytes, notices: list[str]) -> None:
        import zstandard

        self._reader = zstandard.ZstdDecompressor().stream_reader(BytesIO(packed), 2**13, read_across_frames=True)
        self._error, self._notices, self._damaged = zstandard.ZstdError, notices, False

    def piece(self, size: int) -> bytes:
        try:
            return b"" if self._damaged else self._reader.read1(size)
        except self._error:
            self._damaged = True
            self._notices.append("The compressed file is damaged, so only its start could be read.")
            return b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self.piece(len(buffer))
        buffer[: len(data)] = data
        return len(data)

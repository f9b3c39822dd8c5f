"""Each session's bytes, compressed and added to as the file grows."""

import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from ninefold.errors import NinefoldError
from storage.store.database import Store

CHUNK = 4 * 2**20


class Snapshot(Struct, frozen=True):
    """A file as it once was: the first `size` bytes of one stored version."""

    source: int
    size: int
    checksum: int
    path: str
    format: str
    session: str


def latest(store: Store, path: Path) -> Snapshot | None:
    sql = "SELECT id, size, checksum, path, format, session FROM sources WHERE path = ? ORDER BY id DESC LIMIT 1"
    return next((Snapshot(*row) for row in store.query(sql, [str(path)])), None)


def keep(store: Store, path: Path, format: str, session: str, stream: BinaryIO, modified: int = 0) -> Snapshot:
    """Store what is new in `stream`. If it no longer starts with the stored bytes, both versions are kept."""
    import zstandard

    with store.write() as db:
        known = latest(store, path)
        if known and starts_with(stream, known):
            source, size, checksum = known.source, known.size, known.checksum
        else:
            stream.seek(0)
            row = {"path": str(path), "format": format, "session": session, "size": 0, "checksum": 0, "modified": 0}
            source, size, checksum = int(db.table("sources").insert(row).last_rowid or 0), 0, 0
        compressor = zstandard.ZstdCompressor(write_checksum=True)
        while data := stream.read(CHUNK):
            db.execute("INSERT INTO chunks VALUES (?, ?, ?)", [source, size, compressor.compress(data)])
            size, checksum = size + len(data), zlib.crc32(data, checksum)
        db.table("sources").update(source, {"size": size, "checksum": checksum, "modified": modified})
    return Snapshot(source, size, checksum, str(path), format, session)


def starts_with(stream: BinaryIO, snapshot: Snapshot) -> bool:
    """Reads no further than the snapshot's end."""
    left, checksum = snapshot.size, 0
    while left and (data := stream.read(min(left, CHUNK))):
        left, checksum = left - len(data), zlib.crc32(data, checksum)
    return not left and checksum == snapshot.checksum


def stored_bytes(store: Store, snapshot: Snapshot) -> BinaryIO:
    return io.BufferedReader(_Joined(_chunks(store, snapshot)), 2**20)


def _chunks(store: Store, snapshot: Snapshot) -> Iterator[bytes]:
    import zstandard

    start = 0
    while start < snapshot.size:
        rows = store.query("SELECT data FROM chunks WHERE source = ? AND start = ?", [snapshot.source, start])
        try:
            data = zstandard.decompress(rows[0][0])[: snapshot.size - start]
        except (IndexError, zstandard.ZstdError):
            cause = f"The stored copy of {snapshot.path} is damaged."
            raise NinefoldError(cause, "Forget the session, then open the agent's own file again.") from None
        start += len(data)
        yield data


class _Joined(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._current = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if count := self._current.readinto(buffer):
            return count
        self._current = io.BytesIO(next(self._chunks, b""))
        return self._current.readinto(buffer)

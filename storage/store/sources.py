"""Each session's bytes, compressed and added to as the file grows."""

import os
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from stat import S_ISREG
from typing import BinaryIO

from msgspec import Struct
from msgspec.structs import replace

from ninefold.errors import NinefoldError
from storage.store.database import Store
from storage.streams import joined

CHUNK = 4 * 2**20
BATCH = 8  # Chunks in one transaction.

Stamp = tuple[int, int]
"""A file's size and the time of its last change, in nanoseconds."""


class DamagedCopy(NinefoldError):
    pass


class Snapshot(Struct, frozen=True):
    """A file as it once was: the first `size` bytes of one stored version."""

    source: int
    size: int
    checksum: int
    path: str
    format: str
    session: str


class StoredFile(Struct):
    """A file as it was when last stored."""

    format: str
    session: str  # Empty for a side file that is no conversation.
    stamp: Stamp


def latest(store: Store, path: Path) -> Snapshot | None:
    return next(reversed(versions(store, path)), None)


def versions(store: Store, path: Path) -> list[Snapshot]:
    """Oldest first. There are several only if something rewrote the file."""
    sql = "SELECT id, size, checksum, path, format, session FROM sources WHERE path = ? ORDER BY id"
    return [Snapshot(*row) for row in store.query(sql, [str(path)])]


def stored_file(store: Store, path: Path) -> StoredFile | None:
    return _stored(store, "WHERE path = ?", [str(path)]).get(str(path))


def stored_files(store: Store) -> dict[str, StoredFile]:
    return _stored(store, "", [])


def _stored(store: Store, where: str, parameters: list[str]) -> dict[str, StoredFile]:
    rows = store.query(f"SELECT path, format, session, size, modified FROM sources {where} ORDER BY id", parameters)
    return {path: StoredFile(format, session, (size, modified)) for path, format, session, size, modified in rows}


def stamp_of(path: Path | str, follow: bool = True) -> Stamp | None:
    """None unless it is a regular file."""
    try:
        status = os.stat(path, follow_symlinks=follow)  # noqa: PTH116
    except OSError:
        return None
    return (status.st_size, status.st_mtime_ns) if S_ISREG(status.st_mode) else None


def keep_file(store: Store, path: Path, format: str, session: str) -> None:
    """Reads nothing if the file is as it was."""
    stamp = stamp_of(path)
    known = stored_file(store, path)
    if stamp and not (known and known.stamp == stamp and (known.session or not session)):
        with path.open("rb") as stream:
            keep(store, path, format, session, stream, stamp[1])


def keep(store: Store, path: Path, format: str, session: str, stream: BinaryIO, modified: int = 0) -> Snapshot:
    """Store what is new in `stream`. If it no longer starts with the stored bytes, both versions are kept.

    Reading and compressing happen outside the write lock.
    """
    known = latest(store, path)
    kept = known if known and starts_with(stream, known) else Snapshot(0, 0, 0, str(path), format, session)
    stream.seek(kept.size)
    while True:
        chunks, grown = _compressed(stream, replace(kept, session=session or kept.session))
        finished = len(chunks) < BATCH
        with store.write() as db:
            if latest(store, path) != known:
                break
            if not grown.source:
                row = db.execute("INSERT INTO sources VALUES (NULL, ?, ?, '', 0, 0, 0)", [str(path), format])
                grown = replace(grown, source=row.lastrowid or 0)
            db.conn.executemany("INSERT INTO chunks VALUES (?, ?, ?)", [(grown.source, *chunk) for chunk in chunks])
            db.execute(
                "UPDATE sources SET session = ?, size = ?, checksum = ?, modified = ? WHERE id = ?",
                [grown.session, grown.size, grown.checksum, modified if finished else 0, grown.source],
            )
        if finished:
            return grown
        known = kept = grown
    stream.seek(0)  # Another process has stored some of it meanwhile.
    return keep(store, path, format, session, stream, modified)


def _compressed(stream: BinaryIO, kept: Snapshot) -> tuple[list[tuple[int, bytes]], Snapshot]:
    """The next batch of chunks with their starts, and the snapshot that they lead to."""
    import zstandard

    # Agents record much of their text twice, far apart. A wide window finds that at half the cost of a higher level.
    wide = zstandard.ZstdCompressionParameters.from_level(3, window_log=22, hash_log=18, write_checksum=True)
    compressor = zstandard.ZstdCompressor(compression_params=wide)
    chunks: list[tuple[int, bytes]] = []
    while len(chunks) < BATCH and (data := stream.read(CHUNK)):
        chunks.append((kept.size, compressor.compress(data)))
        kept = replace(kept, size=kept.size + len(data), checksum=zlib.crc32(data, kept.checksum))
    return chunks, kept


def add_side_files(store: Store, owner: Path, paths: Iterable[Path]) -> None:
    if new := set(paths).difference(side_files(store, owner)):
        with store.write() as db:
            rows = [(str(owner), str(path)) for path in new]
            db.conn.executemany("INSERT OR IGNORE INTO side_files VALUES (?, ?)", rows)


def side_files(store: Store, owner: Path) -> list[Path]:
    return [Path(path) for (path,) in store.query("SELECT path FROM side_files WHERE owner = ?", [str(owner)])]


def starts_with(stream: BinaryIO, snapshot: Snapshot) -> bool:
    """Reads no further than the snapshot's end."""
    left, checksum = snapshot.size, 0
    while left and (data := stream.read(min(left, CHUNK))):
        left, checksum = left - len(data), zlib.crc32(data, checksum)
    return not left and checksum == snapshot.checksum


def stored_bytes(store: Store, snapshot: Snapshot) -> BinaryIO:
    return joined(_chunks(store, snapshot))


def verify(store: Store, path: Path) -> None:
    """Read the latest copy through. A damaged one stays, but the next sync starts a new version after it."""
    if snapshot := latest(store, path):
        try:
            deque(_chunks(store, snapshot), maxlen=0)
        except DamagedCopy:
            with store.write() as db:
                db.execute("UPDATE sources SET checksum = -1, modified = 0 WHERE id = ?", [snapshot.source])
            raise


def _chunks(store: Store, snapshot: Snapshot) -> Iterator[bytes]:
    import zstandard

    start = 0
    while start < snapshot.size:
        rows = store.query("SELECT data FROM chunks WHERE source = ? AND start = ?", [snapshot.source, start])
        try:
            data = zstandard.decompress(rows[0][0])[: snapshot.size - start]
        except (IndexError, TypeError, MemoryError, zstandard.ZstdError):
            step = "If the agent's file is still there, `ninefold sync --rebuild` stores it again."
            raise DamagedCopy(f"The stored copy of {snapshot.path} is damaged.", step) from None
        start += len(data)
        yield data

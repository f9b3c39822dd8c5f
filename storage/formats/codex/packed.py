"""Unpacks a `.jsonl.zst` rollout as it is read."""

from collections.abc import Iterator
from pathlib import Path

from ninefold.errors import NinefoldError

MAGIC = b"\x28\xb5\x2f\xfd"
LARGEST = 2**30
# Rollouts shrink about tenfold. A tiny file that unpacks to millions of lines would keep us busy for an hour.
RATIO, RATIO_FROM = 1_000, 16 * 2**20
_UNCHECKED = 2**20  # Enough for the first record, which is often all that is wanted.
_SIP = 256  # Packed bytes at a time. They cannot unpack to more than 8 MiB.


def unpacked(path: Path, packed: bytes, notices: list[str]) -> Iterator[bytes]:
    """In pieces. Unpacking is far quicker than parsing, so the whole size is checked early on."""
    total = 0
    for piece in _pieces(packed, notices):
        if total <= _UNCHECKED < total + len(piece):
            _check_size(path, packed)
        total += len(piece)
        yield piece


def _check_size(path: Path, packed: bytes) -> None:
    limit, total = min(LARGEST, max(RATIO_FROM, RATIO * len(packed))), 0
    for piece in _pieces(packed, []):
        if (total := total + len(piece)) > limit:
            size = f"{LARGEST >> 20:,} MiB" if limit == LARGEST else f"{RATIO:,} times its size"
            cause = f"{path} unpacks to more than the limit of {size}."
            raise NinefoldError(cause, "Unpack it with `zstd -d` and open the result.")


def _pieces(packed: bytes, notices: list[str]) -> Iterator[bytes]:
    """They end where the data is damaged or cut off."""
    import zstandard

    decompressor = zstandard.ZstdDecompressor()
    frame = decompressor.decompressobj()
    try:
        for start in range(0, len(packed), _SIP):
            sip = packed[start : start + _SIP]
            while sip:
                frame = decompressor.decompressobj() if frame.eof else frame
                if piece := frame.decompress(sip):
                    yield piece
                sip = frame.unused_data
        if frame.eof:
            return
    except zstandard.ZstdError:
        pass
    notices.append("The compressed file is damaged or cut off, so only its start could be read.")

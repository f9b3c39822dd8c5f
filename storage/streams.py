"""Pieces of bytes as one stream."""

import io
from collections.abc import Iterator
from typing import BinaryIO


def joined(pieces: Iterator[bytes]) -> BinaryIO:
    """An empty piece ends it."""
    return io.BufferedReader(_Joined(pieces), 2**20)


class _Joined(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._current = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if count := self._current.readinto(buffer):
            return count
        self._current = io.BytesIO(next(self._pieces, b""))
        return self._current.readinto(buffer)

"""Reads JSON Lines so that a bad line costs only itself."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from typing import BinaryIO, TypeVar

import msgspec

from ninefold.errors import NinefoldError
from ninefold.text import well_formed

T = TypeVar("T")
LONGEST_LINE = 128 * 2**20


def records(stream: BinaryIO, decoder: msgspec.json.Decoder[T], unreadable: list[int]) -> Iterator[T]:
    """Each record in turn. The numbers of the lines that cannot be read are added to `unreadable`."""
    for number, line in enumerate(iter(partial(stream.readline, LONGEST_LINE + 1), b""), 1):
        if len(line) > LONGEST_LINE:
            cause = f"Line {number:,} is longer than the limit of {LONGEST_LINE >> 20} MiB."
            raise NinefoldError(cause, "Open a copy of the file without that line.")
        try:
            yield decoder.decode(line)
        except (ValueError, RecursionError):
            try:
                for value in lenient_values(line):
                    yield decoder.decode(msgspec.json.encode(value))
            except (ValueError, RecursionError):
                unreadable.append(number)


def lenient_values(data: bytes) -> Iterator[object]:
    """The JSON values in `data`, which msgspec refuses if it has lone surrogates or several glued together."""
    text, position = data.decode("utf-8-sig", "replace"), 0
    while (position := json.decoder.WHITESPACE.match(text, position).end()) < len(text):  # type: ignore[attr-defined]
        value, position = json.JSONDecoder().raw_decode(text, position)
        yield well_formed(value)


def encoded(values: Iterable[object]) -> bytes:
    return msgspec.json.Encoder().encode_lines(values)

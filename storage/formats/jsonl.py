"""Reads JSON Lines so that a bad line costs only itself, and refuses what is past our limits."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import BinaryIO, Protocol, TypeVar

import msgspec

from ninefold.conversation.shape import DEEPEST
from ninefold.errors import NinefoldError
from ninefold.text import well_formed

T = TypeVar("T", covariant=True)
LONGEST_LINE = 128 * 2**20
MOST_UNREADABLE = 100_000

_DOCUMENT = re.compile(rb"(?:\xef\xbb\xbf)?(?:\[\s*[{\]]|[{\[]\s*\Z)")
_STRING = rb'"((?:[^"\\\n]++|\\.)*+)"?'
_TOKEN = re.compile(rb'(?m)(^\{(?="))|(\{)|(\})|%b(\s*:\s*(?:%b)?)?' % (_STRING, _STRING))


class Decoder(Protocol[T]):
    def decode(self, line: bytes, /) -> T: ...


class NotLines(NinefoldError):
    """The file may still be JSON as a whole."""


def records(stream: BinaryIO, decoder: Decoder[T], unreadable: list[int]) -> Iterator[T]:
    """Each record in turn. The numbers of the lines that cannot be read are added to `unreadable`.

    The decoder checks the shape of what it keeps: a ValueError costs the line, and a RecursionError the file.
    """
    started = False
    for number, line in enumerate(iter(partial(stream.readline, LONGEST_LINE + 1), b""), 1):
        if len(line) > LONGEST_LINE:
            raise _past_limit(number, f"longer than the limit of {LONGEST_LINE >> 20} MiB")
        if line.isspace():
            continue
        if not started and _DOCUMENT.match(line):
            cause = "The file is pretty-printed or one JSON array, but a session has one record on each line."
            raise NotLines(cause, "`jq -c 'arrays[], objects' FILE` puts it so.")
        started = True
        try:
            try:
                yield decoder.decode(line)
            except ValueError:
                for value in lenient_values(line):
                    yield decoder.decode(msgspec.json.encode(value))
        except ValueError:
            unreadable.append(number)
            if len(unreadable) > MOST_UNREADABLE:
                cause = f"More than the limit of {MOST_UNREADABLE:,} lines cannot be read, from line {unreadable[0]:,}."
                raise NotLines(cause, "Open a copy without them.") from None
        except RecursionError:
            raise _past_limit(number, f"nested deeper than the limit of {DEEPEST} levels") from None


def _past_limit(number: int, limit: str) -> NinefoldError:
    return NinefoldError(f"Line {number:,} is {limit}.", f"Open a copy without it: `sed {number}d FILE > COPY`.")


def lenient_values(data: bytes) -> Iterator[object]:
    """The JSON values in `data`, which msgspec refuses if it has lone surrogates or several glued together."""
    text, position = data.decode("utf-8-sig", "replace"), 0
    while (position := json.decoder.WHITESPACE.match(text, position).end()) < len(text):  # type: ignore[attr-defined]
        value, position = json.JSONDecoder().raw_decode(text, position)
        yield well_formed(value)


def outer_fields(head: bytes) -> Iterator[tuple[bytes, bytes | None]]:
    """The keys of the outermost objects, each with its value if that is a string.

    They tell formats apart however a file is laid out or cut off, and whatever keys its tool calls hold.
    """
    depth = 0
    for token in _TOKEN.finditer(head):
        record, opens, closes, key, is_key, value = token.groups()
        depth = 1 if record else depth + bool(opens) - bool(closes)
        if is_key and depth == 1:
            yield key, value


def encoded(values: Iterable[object]) -> bytes:
    return msgspec.json.Encoder().encode_lines(values)

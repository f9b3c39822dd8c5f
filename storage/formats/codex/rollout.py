"""A thread's records in order, from a plain or packed file and from the files that it was forked from."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from itertools import chain, takewhile
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from ninefold.conversation.shape import check_depth, whole
from ninefold.errors import NinefoldError
from ninefold.text import one_line, plural
from storage.formats import jsonl
from storage.formats.codex import home, packed
from storage.formats.format import Stored
from storage.streams import joined

Json = dict[str, Any]

MARK = "ninefold"  # Codex ignores a key that it does not know, so ours can say what it has no field for.


class _Decoder:
    _objects = msgspec.json.Decoder(Json)

    def decode(self, line: bytes) -> Json:
        record = self._objects.decode(line)
        if record.get("type") != "event_msg":  # Only single fields are taken from those.
            check_depth(record)
        return record


class Rollout:
    """Iterating gives every record but the opening `session_meta` of each file. It can be done once."""

    def __init__(self, path: Path, stream: BinaryIO, stored: Stored = dict) -> None:
        self.unreadable: list[int] = []
        self.notices: list[str] = []
        self.meta, self._records = _opened(path, stream, self.unreadable, self.notices)
        self.ancestors: dict[Path, int] = {}  # Nearest first, each with the ordinal at which it was left.
        self._copies = stored() if part(self.meta, "history_base") else {}
        self._trace(path)

    def __iter__(self) -> Iterator[Json]:
        for path, end in reversed(self.ancestors.items()):
            unreadable: list[int] = []
            with self._reading(path) as stream:
                records = _opened(path, stream, unreadable, self.notices)[1]
                yield from takewhile(lambda record: number(record, "ordinal") < end, records)  # noqa: B023
            if unreadable:
                lines = plural(len(unreadable), "line")
                self.notices.append(f"{lines} could not be read in {path}, which this session continues.")
        yield from self._records

    def _trace(self, path: Path) -> None:
        base, seen = part(self.meta, "history_base"), {home.rollout_id(path)}
        copies = {home.rollout_id(place): place for place in self._copies}
        while base:
            id, meta = text(base, "thread_id"), None
            # A cycle ends like a missing file.
            parent = None if id in seen else home.neighbour(path, id) or copies.get(id)
            seen.add(id)
            if parent:
                with suppress(OSError), self._reading(parent) as stream:
                    meta = _opened(parent, stream, [], [])[0]
            if parent is None or meta is None:
                self.notices.append(
                    f"This session continues rollout {one_line(id, 40)}, which cannot be found, so its start is "
                    "missing and Codex cannot resume it. Put that file beside it, or compact what is here."
                )
                return
            if not parent.is_file():
                self.notices.append(
                    f"This session continues rollout {id}, whose file is gone, so Codex cannot resume it. "
                    "`ninefold restore` puts the stored copy back."
                )
            self.ancestors[parent] = number(base, "end_ordinal_exclusive")
            base = part(meta, "history_base")

    @contextmanager
    def _reading(self, ancestor: Path) -> Iterator[BinaryIO]:
        try:
            copy = None if ancestor.is_file() else self._copies.get(ancestor)
            with copy() if copy else ancestor.open("rb", buffering=2**20) as stream:
                yield stream
        except NinefoldError as error:  # It has to say that it is not about the file that the user named.
            raise NinefoldError(f"This session continues {ancestor}. {error.cause}", error.next_step) from None


def text(value: object, key: str) -> str:
    found = value.get(key) if isinstance(value, dict) else None
    return found if isinstance(found, str) else ""


def number(value: object, key: str) -> int:
    return whole(value.get(key)) if isinstance(value, dict) else 0


def part(value: object, key: str) -> Json:
    found = value.get(key) if isinstance(value, dict) else None
    return found if isinstance(found, dict) else {}


def parts(value: object, key: str) -> list[Json]:
    found = value.get(key) if isinstance(value, dict) else None
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def _opened(path: Path, stream: BinaryIO, unreadable: list[int], notices: list[str]) -> tuple[Json, Iterator[Json]]:
    if path.suffix == ".zst":
        data = stream.read()
        stream = joined(packed.unpacked(path, data, notices)) if data.startswith(packed.MAGIC) else BytesIO(data)
    records = jsonl.records(stream, _Decoder(), unreadable)
    first = next(records, {})
    if first.get("type") == "session_meta":
        return part(first, "payload"), records
    return {}, chain([first] if first else [], records)

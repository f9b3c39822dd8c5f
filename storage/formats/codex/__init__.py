"""Codex CLI: its rollouts, and what it keeps beside them."""

import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from ninefold.conversation.rows import Act, Row
from ninefold.errors import NinefoldError
from ninefold.tokens.meter import Limits
from storage.formats import jsonl
from storage.formats.codex import home, packed
from storage.formats.format import Format, Stored, Transcript

USUAL_WINDOW = 258_400
# The window that Codex records is 95% of the model's, and it compacts at 90% of the model's.
RECORDED_SHARE, COMPACTED_SHARE = 95, 90
_OWN_TYPES = (b"session_meta", b"response_item", b"event_msg", b"turn_context", b"compacted")


class Codex(Format):
    name = "codex"
    agent = "Codex"
    speaker = "codex"

    def __init__(self, stored: Stored = dict) -> None:
        self._stored = stored

    def with_copies(self, stored: Stored) -> Format:
        return Codex(stored)

    def recognises(self, path: Path, head: bytes) -> bool:
        if head.startswith(packed.MAGIC):
            return path.suffix == ".zst"
        return any(key == b"type" and value in _OWN_TYPES for key, value in islice(jsonl.outer_fields(head), 40))

    def folder(self) -> Path:
        return home.own()

    def owns(self, path: Path) -> bool:
        return home.holds(path)

    def files(self) -> Iterator[Path]:
        return iter(home.current(home.own()))

    def id_of(self, path: Path) -> str:
        name = home.NAME.fullmatch(path.name)
        return name["thread"] if name else path.name.partition(".")[0]

    def titles(self) -> Mapping[str, str]:
        return home.names(home.own())

    def read(self, path: Path, stream: BinaryIO) -> Transcript:
        from storage.formats.codex import reader

        transcript = reader.read(path, stream, self._stored)
        # Codex goes by the file's name.
        if home.NAME.fullmatch(path.name) or not home.UUID.fullmatch(transcript.id):
            transcript.id = self.id_of(path)
        if folder := home.around(path):
            transcript.title = home.names(folder).get(transcript.id) or transcript.title
        return transcript

    def successor(self, source: Transcript, stream: BinaryIO, rows: Sequence[Row], tokens: int) -> tuple[Path, bytes]:
        from storage.formats.codex import writer

        id, folder = writer.thread_id(), home.around(source.path)
        path = home.place(folder or Path(), writer.now(), id)
        path = path.resolve() if folder else source.path.with_name(path.name)
        return path, writer.rollout_bytes(source, stream, id, rows, tokens)

    def limits(self, transcript: Transcript, window: int | None) -> Limits:
        known = window or transcript.window
        size = known or USUAL_WINDOW
        line = size * COMPACTED_SHARE // RECORDED_SHARE
        return Limits(size, min(line, home.auto_compact_setting() or line), assumed=not known)

    def resume(self, transcript: Transcript) -> str:
        path, id, cwd = transcript.path, shlex.quote(transcript.id), transcript.cwd
        id = id if home.UUID.fullmatch(id) else f"-- {id}"  # A file's name could pass for an option.
        steps = []
        if not self.owns(path):
            # Given a path, Codex silently starts an empty session, so the files have to be where it looks.
            for file in (path, *transcript.details["ancestors"]):
                target = _place_for(file, transcript)
                steps.append(shlex.join(["mkdir", "-p", str(target.parent)]))
                steps.append(
                    f"{{ test -e {shlex.quote(str(target))} || {shlex.join(['cp', str(file), str(target)])}; }}"
                )
        elif path.parent.name == home.ARCHIVED:
            steps.append(f"codex unarchive {id}")
        elif cwd.isprintable() and Path(cwd).is_absolute() and Path(cwd).is_dir():
            steps.append(f"cd {shlex.quote(cwd)}")
        return " && ".join([*dict.fromkeys(steps), f"codex resume {id}"])

    def switch(self, transcript: Transcript) -> str:
        return f"/resume {transcript.id}" if self.owns(transcript.path) else ""

    def is_live(self, transcript: Transcript) -> bool:
        return home.is_locked(home.around(transcript.path) or home.own(), transcript.id)

    def hand_over(self, source: Transcript, target: Transcript) -> None:
        names = self.titles()
        if (name := names.get(source.id)) and not names.get(target.id):
            home.give_name(home.own(), target.id, name, target.updated)

    def ancestors(self, path: Path) -> list[Path]:
        from storage.formats.codex.rollout import Rollout

        with suppress(OSError, NinefoldError), path.open("rb") as stream:
            return list(Rollout(path, stream).ancestors)
        return []

    def side_files(self, path: Path) -> Iterator[Path]:
        """The files that it was forked from, and those that its thread was in before a revert."""
        found = self.ancestors(path)
        if (name := home.NAME.fullmatch(path.name)) and name["rollout"]:
            found += [other for other in home.neighbours(path) if self.id_of(other) == name["thread"]]
        return (file for file in dict.fromkeys(found) if file != path)

    def subagent(self, transcript: Transcript, call: Row, stored: Collection[Path] = ()) -> Path | None:
        if not call.tool or call.tool.act is not Act.DELEGATE:
            return None
        ids = home.UUID.findall(f"{call.tool.agent} {call.tool.output[:500]} {call.input[:500]}")
        places = {self.id_of(path): path for path in (*stored, *home.neighbours(transcript.path))} if ids else {}
        return next((places[id] for id in ids if id in places), None)


def _place_for(file: Path, transcript: Transcript) -> Path:
    """Where Codex would keep a rollout from elsewhere."""
    if name := home.NAME.fullmatch(file.name):
        return home.place(home.own(), name["day"], name["thread"]).with_name(file.name)
    dated = re.match(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d", transcript.updated)
    place = home.place(home.own(), dated[0] if dated else "1970-01-01T00:00:00", transcript.id)
    return place.with_suffix(".jsonl.zst") if file.suffix == ".zst" else place

"""What the user decided about a line. It holds for every later draft."""

import sys
from collections.abc import Iterable, Sequence
from hashlib import sha256

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ninefold.compaction.edits import Edit, items
from ninefold.compaction.traces import Traces
from ninefold.conversation.messages import with_text
from ninefold.conversation.rows import FROM_COMPACTION, Kind, Row
from ninefold.text import squeeze

AFTER_DROP = "typed"  # Labels a message that follows a dropped reply, and so answers nothing in view.


class Pin(Struct, frozen=True):
    text: str
    row: str = ""  # Empty for a note.
    number: int = 0
    author: str = "user"  # Or agent, or tool: machine text is never carried as the person's.

    @classmethod
    def of(cls, row: Row) -> "Pin":
        if row.said:
            return cls(row.said, row.id, row.number)
        return cls(row.whole, row.id, row.number, "agent" if row.role == "assistant" and not row.tool else "tool")


class Choices(Struct):
    pins: list[Pin] = []
    dropped: set[str] = set()
    rewritten: dict[str, str] = {}  # The user's text for a row, by its id.
    edits: dict[str, list[Edit]] = {}  # By section title.
    dismissed: set[str] = set()  # Keys of findings.

    def fingerprint(self) -> str:
        return sha256(msgspec.json.encode([self.pins, sorted(self.dropped), self.rewritten])).hexdigest()

    def applied(self, rows: Iterable[Row], everything: Sequence[Row] = ()) -> list[Row]:
        """The rows without those dropped. Given `everything` in the line, earlier summaries lose their traces too."""
        new = self.rewritten
        rows = [with_text(row, new[row.id]) if row.id in new else row for row in rows if row.id not in self.dropped]
        made = [row for row in rows if row.kind in FROM_COMPACTION] if everything and self.dropped else []
        # Only what came before a summary can have left a trace in it.
        end = max((row.number or sys.maxsize for row in made), default=0)
        earlier = {row.id for row in everything if row.id in self.dropped and row.number <= end} if made else set()
        if not earlier:
            return rows
        later = self.dropped - earlier
        traces = Traces((row.text for row in made), [row for row in everything if row.id not in later], earlier)
        added = (edit.new for edits in self.edits.values() for edit in edits if not edit.old)
        written = {squeeze(item) for text in added for item in items(text)}
        return [traces.row(row, written) if row.kind in FROM_COMPACTION else row for row in rows]

    def told(self, history: Sequence[Row], everything: Sequence[Row]) -> list[Row]:
        """The same for a summariser, which must not pair an answer with the question before the dropped one."""
        rows, gap = [], False
        for row in history:
            if row.id in self.dropped:
                gap = gap or bool(row.said) or row.kind in (Kind.REPLY, Kind.CALL)
            elif row.kind is Kind.REPLY:
                gap = False
            rows.append(replace(row, label=AFTER_DROP) if gap and row.said and not row.tool else row)
        return self.applied(rows, everything)

"""What the user decided about a line. It holds for every later draft."""

import re
from collections.abc import Iterable, Sequence
from hashlib import sha256

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ninefold.compaction.edits import CITATION, Edit, items
from ninefold.conversation import markup
from ninefold.conversation.messages import with_text
from ninefold.conversation.rows import FROM_COMPACTION, Kind, Row
from ninefold.text import squeeze

AFTER_DROP = "typed"  # Labels a message that follows a dropped reply, and so answers nothing in view.
KNOWN_BY = 200  # The characters at its start by which a dropped row is recognised in other text.
_SENTENCE_END = re.compile(r"(?<=[.!?] )|(?<=[。\n])")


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
        gone = [row for row in everything if row.id in self.dropped] if self.dropped else []
        live = {row.said for row in everything if row.said and row.id not in self.dropped} if gone else set()
        result = []
        for row in rows:
            if row.id in self.rewritten:
                row = with_text(row, self.rewritten[row.id])
            if gone and row.kind in FROM_COMPACTION:
                row = _without(row, gone, live)
            if row.id not in self.dropped:
                result.append(row)
        return result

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


def _without(row: Row, gone: Sequence[Row], live: set[str]) -> Row:
    """Takes out each item that cites or quotes a dropped row; of uncited prose, only the sentence if that is all."""
    numbers = {str(other.number) for other in gone}
    # A call is known by its output: its command or path also stands for other calls.
    wholes = (other.said or (other.tool.output if other.tool else other.text) for other in gone)
    # Words that the person typed again still stand.
    texts = [text for whole in wholes if whole not in live and len(text := squeeze(whole[:2_000])[:KNOWN_BY]) >= 12]
    if row.kind is Kind.BRIDGE:
        return with_text(row, "Understood.") if any(text in squeeze(row.text) for text in texts) else row
    body = markup.unwrapped(row.text)
    kept = []
    for item in items(body):
        cited, flat = CITATION.findall(item), squeeze(item)
        quoted = [text for text in texts if text in flat]
        if quoted and not cited and all(len(text) < KNOWN_BY for text in quoted):
            item = "".join(part for part in _SENTENCE_END.split(item) if not any(t in squeeze(part) for t in quoted))
            quoted = [text for text in quoted if text in squeeze(item) or not item]
        if numbers.isdisjoint(cited) and not quoted:
            kept.append(item)
    text = row.text.replace(body, "\n".join(kept), 1)
    return row if text == row.text else with_text(row, text)

"""A conversation: every row ever recorded, the compactions among them, and what the model would be sent now."""

from collections.abc import Iterable, Mapping
from hashlib import sha256
from itertools import chain

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ninefold.conversation.rows import FROM_COMPACTION, Kind, Row


class Compaction(Struct):
    """A point at which the context was replaced."""

    id: str
    trigger: str  # The agent's own are auto or manual; ours are accept, rollback or redo.
    time: str
    at: int  # How many rows had been recorded.
    before: list[Row]
    after: list[Row]  # The context that it left, without later turns.
    tokens: int = 0  # The context before it, where the agent recorded that.

    @property
    def native(self) -> bool:
        return self.trigger not in ("accept", "rollback", "redo")

    @property
    def summary(self) -> str:
        """Empty if there is none, or if it is encrypted."""
        return next((row.text for row in reversed(self.after) if row.kind is Kind.SUMMARY), "")


class Conversation(Struct):
    rows: list[Row]  # In recorded order: rows[n - 1] is #n.
    context: list[Row]
    compactions: list[Compaction] = []
    model: str = ""
    project: str = ""  # The first working folder.
    overhead: int = 0  # Assumed until recorded usage shows better.
    headless: bool = False  # Its record starts in mid-session.

    def history(self, upto: int | None = None) -> list[Row]:
        """What really happened. An earlier summary stands in only where the rows behind it are missing."""
        rows: list[Row] = []
        prompted = False
        for row in self.rows[:upto]:
            prompted = prompted or row.kind is Kind.PROMPT
            stands_in = row.kind is Kind.SUMMARY and not prompted
            if not row.rewound and (row.kind not in FROM_COMPACTION or row.said or stands_in):
                rows.append(row)
        return rows

    def fingerprint(self) -> str:
        """Changes with the context or the person's words, but not with the file's bookkeeping."""
        sent = [(row.id, row.blocks, row.result) for row in self.context]
        return sha256(msgspec.json.encode([sent, [row.id for row in self.rows if row.said]])).hexdigest()

    def turns_since(self, earlier: Iterable[Row]) -> list[Row]:
        """The rows to carry over into a context that knows only `earlier`."""
        known = {row.id for row in earlier}
        later = [
            row
            for row in self.rows
            if row.id not in known and row.kind not in FROM_COMPACTION and not row.rewound
            if row.said or not row.aside
        ]
        # An agent leaves notes when it merely opens or closes a session.
        return later if any(row.kind is not Kind.NOTE or row.said for row in later) else []

    def undone(self, compaction: Compaction) -> list[Row]:
        """The context as it would be now, had neither this compaction nor a later one happened."""
        return compaction.before + self.turns_since(self.rows[: compaction.at] + compaction.before)

    def continued(self, child: "Conversation", copies: Mapping[str, str], join: Compaction) -> "Conversation":
        """This conversation followed by one that we wrote from it.

        `copies` maps the ids of the rows that we wrote to the ids that they have along the line.
        The child may start with a copy of this conversation, whose rows then have the ids that they have here.
        """
        # Such a child records the move as a compaction of its own, which `join` stands for.
        left = [[row.id for row in event.after] for event in child.compactions]
        place = max((index for index, ids in enumerate(left) if ids == list(copies)), default=-1)
        past, events = child.compactions[place] if place >= 0 else None, child.compactions[place + 1 :]
        if past and past.at > len(self.rows):  # The copy holds a start that this one has lost since.
            whole = replace(
                self, rows=child.rows[: past.at], context=past.before, compactions=child.compactions[:place]
            )
            return whole.continued(child, copies, join)
        rows = list(self.rows)
        numbers = {row.id: row.number for row in rows}
        written = {row.id: row for row in (past.after if past else child.rows) if row.id in copies}
        counts = [len(rows)]
        for row in child.rows:
            row.id = copies.get(row.id, row.id)
            if row.id not in numbers:
                rows.append(row)
            row.number = numbers.setdefault(row.id, len(rows))
            if row.rewound:
                rows[row.number - 1] = replace(rows[row.number - 1], rewound=True)
            counts.append(len(rows))
        # A context can hold a shortened copy of a row, which is not among the rows itself.
        for row in chain(child.context, written.values(), *(event.before + event.after for event in events)):
            row.number = numbers.get(row.id, row.number)
        join = replace(
            join, at=len(self.rows), before=self.context, after=[written[id] for id in copies if id in written]
        )
        ours = {id(row) for row in join.after}
        start = max((index for index, row in enumerate(child.rows, 1) if id(row) in ours), default=0)
        later = [replace(event, at=counts[event.at]) for event in events if event.at >= start]
        return replace(
            self,
            rows=rows,
            context=child.context,
            compactions=[*self.compactions, join, *later],
            model=child.model or self.model,
        )


def numbered(rows: list[Row]) -> list[Row]:
    for number, row in enumerate(rows, 1):
        row.number = number
    return rows

"""A session with the whole history of its line."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ninefold.conversation.history import Compaction, Conversation
from ninefold.conversation.rows import Kind, Row, Topic
from ninefold.errors import NinefoldError
from ninefold.text import one_line, plural
from ninefold.tokens.meter import Limits, Meter, measure
from storage.formats.format import Format, Transcript
from storage.store.sources import Snapshot


@dataclass
class Session:
    format: Format
    transcript: Transcript  # Its conversation includes the sessions that this one was made from.
    line: str  # The path of the first of those.
    window: int | None = None  # The user's override.
    parent: "Session | None" = field(default=None, repr=False, compare=False)  # As it was when we made this from it.
    snapshot: Snapshot | None = None  # The stored bytes that it was read from, if it is known to match any.

    @property
    def id(self) -> str:
        return self.transcript.id

    @property
    def path(self) -> Path:
        return self.transcript.path

    @property
    def conversation(self) -> Conversation:
        return self.transcript.conversation

    @property
    def lineage(self) -> Iterator["Session"]:
        """This session, then each that it was made from."""
        session: Session | None = self
        while session:
            yield session
            session = session.parent

    @property
    def title(self) -> str:
        return one_line(self.transcript.title or first_words(self.conversation.rows), 100) or "(untitled)"

    @property
    def trusted(self) -> bool:
        """Whether it is in its agent's own folder, and began there. Anyone could have written a file from elsewhere."""
        return self.format.owns(self.path) and self.format.owns(Path(self.line))

    @property
    def compactions(self) -> list[Compaction]:
        """The agent's own and our accepts. They are numbered from 1 in this order."""
        return list(filter(_compacts, self.conversation.compactions))

    @cached_property
    def limits(self) -> Limits:
        return self.format.limits(self.transcript, self.window)

    @cached_property
    def meter(self) -> Meter:
        return measure(self.conversation)

    @property
    def notices(self) -> list[str]:
        lines = self.transcript.unreadable
        listed = ", ".join(map(str, lines[:5])) + (", …" if lines[5:] else "")
        return self.transcript.notices + [f"{plural(len(lines), 'line')} could not be read: {listed}."] * bool(lines)

    @property
    def log_command(self) -> str:
        return f"`ninefold log {shlex.quote(self.id)}`"

    def row(self, number: int) -> Row:
        rows = self.conversation.rows
        if not 1 <= number <= len(rows):
            raise NinefoldError(f"There is no message #{number}.", f"This session has #1 to #{len(rows)}.")
        return rows[number - 1]

    def compaction(self, number: int) -> Compaction:
        if not 1 <= number <= len(self.compactions):
            raise NinefoldError(f"There is no compaction {number}.", f"{self.log_command} lists them.")
        return self.compactions[number - 1]


def _compacts(event: Compaction) -> bool:
    # A redo stands for its accept where that is not among the sessions behind it.
    brings_summary = any(row.kind is Kind.SUMMARY and row.number > event.at for row in event.after)
    return event.native or event.trigger == "accept" or (event.trigger == "redo" and brings_summary)


def first_words(rows: Iterable[Row]) -> str:
    """A title for a session that has none: the first thing that the person asked for."""
    fallback = ""
    for row in rows:
        if row.said and row.kind is Kind.PROMPT and not row.rewound:
            if not row.said.startswith(("/", "!")):
                return row.said
            fallback = fallback or row.said
        elif row.topic is Topic.PLAN and (heading := row.text.partition("\n# ")[2].partition("\n")[0]):
            return heading
    return fallback

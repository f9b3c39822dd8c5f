"""A proposed next context. It holds every word that is new, so what was previewed is what is written."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from ninefold.check.finding import Finding

Template = Literal["nine", "brief", "trim", "repair"]
OFFLINE = "offline"


class Fate(StrEnum):
    SUMMARISED = "summarised"
    KEPT = "kept"
    SHORTENED = "shortened"
    DROPPED = "dropped"


class Options(Struct, frozen=True):
    template: Template = "nine"
    budget: int | None = None  # For a trim, the size to get under.
    keep_turns: int = 0
    upto: int | None = None  # Keep every row from this number on.
    focus: str = ""
    attachments: bool = True
    stands_for: int = 0  # Tokens of history that the summary covers, where that is more than the context holds.


class Section(Struct):
    title: str
    text: str
    generated: str  # As its author wrote it, before any hand edit.
    author: str = OFFLINE  # Or a model's name.
    note: str = ""  # For the user only, such as that a model left it out.

    @property
    def edited(self) -> bool:
        return self.text != self.generated


class Attachment(Struct):
    kind: Literal["file", "plan", "todos", "skill", "hook"]
    name: str
    text: str
    status: str = ""  # For a file: unchanged, changed or gone.
    digest: str = ""  # Of the file as it was read, to tell when the draft has gone stale.
    enabled: bool = True

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.name}"


class Draft(Struct):
    options: Options
    fingerprint: str  # Of the conversation that it was made from.
    choices: str  # The same for the pins and drops.
    lead_in: Section | None = None
    sections: list[Section] = []
    bridge: str = ""
    attachments: list[Attachment] = []
    fates: dict[str, Fate] = {}  # By row id. A row that is not here is summarised.
    chosen: dict[str, Fate] = {}  # The fates that the user set, which outlast a refresh.
    texts: dict[str, str] = {}  # New text for rows that are kept or shortened.
    budget: int = 0
    cuts: list[Finding] = []  # What was left out on purpose.
    notices: list[str] = []

    def fate(self, row_id: str) -> Fate:
        return self.fates.get(row_id, Fate.SUMMARISED)

    @property
    def editable(self) -> list[Section]:
        """The lead-in and the sections, so that section N is at index N."""
        return [self.lead_in, *self.sections] if self.lead_in else []

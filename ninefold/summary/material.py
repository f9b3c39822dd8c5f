"""What a summariser is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ninefold.check.finding import Finding
from ninefold.compaction.choices import Pin
from ninefold.conversation.rows import Row, Todo
from ninefold.tokens.counter import Counter

NINE = (
    "Task goal",
    "Architecture",
    "File changes",
    "Decisions",
    "Problems solved",
    "All user instructions",
    "Constraints",
    "Current state",
    "Next steps",
)
BRIEF = ("Working context", "Files modified", "Key decisions", "Current state", "Outstanding tasks")


@dataclass(frozen=True)
class Material:
    history: Sequence[Row]  # The raw rows of the whole line, without what was dropped or is kept.
    counter: Counter
    budget: int  # Tokens for the sections' text. Only pins and the person's words may use all of it.
    aim: int  # What the whole should come to, leaving room for attachments.
    may_grow: bool = True  # False once the user has set a budget.
    titles: Sequence[str] = NINE
    pins: Sequence[Pin] = ()
    todos: Sequence[Todo] = ()  # The open ones.
    project: str = ""
    focus: str = ""


@dataclass(frozen=True)
class Summary:
    texts: list[str]  # One for each title.
    cuts: list[Finding] = field(default_factory=list)  # One for each cut in the person's words.

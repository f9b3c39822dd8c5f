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
NOTHING = "None."
SKIPPED = "Cut."  # There was something to say and no room for it. It costs as much as NOTHING.
FOCUS = "- The user asked this summary to focus on:"
FETCH = "To read message #N in full, run:"


def is_ours(summary: str) -> bool:
    return f"## 1. {NINE[0]}\n" in summary or f"## {BRIEF[0]}\n" in summary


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
    kept: Sequence[Row] = ()  # The turns that follow the summary whole. They may settle what the history left open.
    beside: str = ""  # The bridge, which need not be said twice.


@dataclass(frozen=True)
class Summary:
    texts: list[str]  # One for each title.
    cuts: list[Finding] = field(default_factory=list)  # One for each cut in the person's words.
    cramped: bool = False  # Whether a whole message or a changed file had to be left out.

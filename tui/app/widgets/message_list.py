"""The rows of a conversation, one to a line, with its compactions between them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from textual.binding import Binding

from ninefold.compaction.draft import Fate
from ninefold.conversation.messages import with_text
from ninefold.conversation.rows import FROM_COMPACTION, Kind, Row
from tui.app.keys import key
from tui.app.spans import Line, fit, width_of
from tui.app.widgets.line_list import LineList
from tui.labels import FATE_MARKS, outcome, what, who

NARROW = 44
FATE_INKS = {Fate.KEPT: "good", Fate.SUMMARISED: "muted", Fate.SHORTENED: "warn", Fate.DROPPED: "bad"}
_KIND_INKS = {Kind.REPLY: "replies", Kind.THINKING: "thinking", Kind.CALL: "calls"}
_KIND_INKS |= dict.fromkeys(FROM_COMPACTION, "summary")


@dataclass
class Marks:
    """What the list shows beside each row, by row id."""

    speaker: str = ""
    project: str = ""
    weights: Mapping[str, int] = field(default_factory=dict)
    in_context: Collection[str] | None = None  # None where every row is.
    fate: Callable[[str], Fate | None] = lambda id: None
    pinned: Collection[str] = ()
    wasted: Mapping[str, str] = field(default_factory=dict)
    rewritten: Mapping[str, str] = field(default_factory=dict)
    largest: int = 1

    def __post_init__(self) -> None:
        self.largest = max(1, max(self.weights.values(), default=1))

    def worded(self, row: Row) -> Row:
        """As the user has edited it."""
        return with_text(row, self.rewritten[row.id]) if row.id in self.rewritten else row


def small_bar(value: int, largest: int, width: int) -> str:
    full, half = divmod(round(value / max(largest, 1) * width * 2), 2)
    return ("━" * full + "╸" * half).ljust(width)


def _name_width(width: int) -> int:
    return 12 if width > 2 * NARROW else 9 if width > NARROW else 6


def message_line(row: Row, marks: Marks, width: int) -> Line:
    row = marks.worded(row)
    name, fate, weight = who(row, marks.speaker), marks.fate(row.id), marks.weights.get(row.id)
    gone = marks.in_context is not None and row.id not in marks.in_context
    left = [
        (FATE_MARKS[fate], f"bold {FATE_INKS[fate]}") if fate else (" ", ""),
        (f"{row.number:>4} ", "muted"),
        (
            fit(name, _name_width(width)) + " ",
            "bold you" if name == "you" else _KIND_INKS.get(row.kind, "notes"),
        ),
    ]
    tags = [("pin" * (row.id in marks.pinned), "bold warn"), (outcome(row), "bad italic")]
    tags += [("edited" * (row.id in marks.rewritten), "warn italic")]
    tags += [("rewound" if row.rewound else marks.wasted.get(row.id, "") * (width > NARROW), "muted italic")]
    right = [(f" {tag}", style) for tag, style in tags if tag]
    right += [(f" {small_bar(weight or 0, marks.largest, 4)}", "results")] * (width > 56)
    right += [((f"{weight:,}" if weight is not None else "out" * gone).rjust(8), "muted")] * (width > NARROW)
    if row.rewound or (fate is Fate.DROPPED and row.kind is not Kind.THINKING):
        style = "muted strike"
    else:
        style = "bold" if row.said else "" if row.kind in (Kind.REPLY, Kind.CALL) and not gone else "muted"
    return [*left, (fit(what(row, marks.project, max(width, 40)), width - width_of(left + right)), style), *right]


class MessageList(LineList[Row | str]):
    """An item that is a string is a divider."""

    BINDINGS = [
        key("v", "select_range", "range", "Start or end a range; Shift with an arrow does the same", show=False),
        Binding("shift+up", "extend(-1)", show=False),
        Binding("shift+down", "extend(1)", show=False),
    ]

    def __init__(self, id: str | None = None, classes: str | None = None, empty: str = "") -> None:
        super().__init__(self._line, self._header, empty, id, classes)
        self.marks = Marks()
        self._sticky = False  # Whether the range outlasts a plain move.

    @property
    def row(self) -> Row | None:
        return self.current if isinstance(self.current, Row) else None

    @property
    def selected_rows(self) -> list[Row]:
        return [item for index in self.selection if isinstance(item := self.items[index], Row)]

    def mark(self, marks: Marks) -> None:
        self.marks = marks
        self.refresh()

    def go_to_number(self, number: int) -> bool:
        index = index_of(self.items, number)
        if index is not None:
            self.go_to(index, centre=True)
        return index is not None

    def end_range(self) -> bool:
        """Whether there was one."""
        selecting, self.range_start, self._sticky = self.range_start is not None, None, False
        self.refresh()
        return selecting

    def action_select_range(self) -> None:
        if not self.end_range():
            self.range_start, self._sticky = self.cursor, True

    def action_extend(self, step: int) -> None:
        self.range_start = self.cursor if self.range_start is None else self.range_start
        self.go_to(self.cursor + step)

    def action_move(self, step: int) -> None:
        if self.range_start is not None and not self._sticky:
            self.end_range()
        super().action_move(step)

    def _header(self, width: int) -> Line:
        titles = f"    # {'who':{_name_width(width)}} what"
        return [(fit(titles, width - 8) + " ~tokens" if width > NARROW else titles, "muted")]

    def _line(self, item: Row | str, width: int) -> Line:
        if isinstance(item, str):
            return [("━━━━━ ", "summary"), (item, "bold summary"), (" " + "━" * width, "summary")]
        return message_line(item, self.marks, width)


def index_of(items: Sequence[Row | str], number: int) -> int | None:
    return next((index for index, item in enumerate(items) if isinstance(item, Row) and item.number == number), None)

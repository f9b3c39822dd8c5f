"""The matching messages, under the sessions that they are in."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ninefold.conversation.rows import Kind
from storage.actions.search import Hit
from storage.formats import FORMATS
from storage.store.catalogue import Entry
from storage.store.words import Query
from tui.app.spans import Line, Span, apart, fit, wrapped
from tui.app.widgets.line_list import LineList
from tui.entries import age_of, marks
from tui.labels import who

_INKS = {Kind.REPLY: "replies", Kind.THINKING: "thinking", Kind.CALL: "calls", Kind.SUMMARY: "summary"}
FOUND = "bold underline warn"


class HitList(LineList[Hit | Entry], can_focus=False):
    """An entry is a heading, which the cursor passes over."""

    def __init__(self) -> None:
        super().__init__(self._line, classes="pane")
        self.sought = Query("")

    @property
    def hit(self) -> Hit | None:
        return self.current if isinstance(self.current, Hit) else None

    def show_hits(self, query: Query, hits: Sequence[Hit], held: Hit | None) -> None:
        """The cursor goes to `held` if that is still among them."""
        self.sought = query
        items = [item for entry, group in groupby(hits, lambda hit: hit.entry) for item in (entry, *group)]
        places = [(item.entry.path, item.number) if isinstance(item, Hit) else None for item in items]
        place = (held.entry.path, held.number) if held else ("", 0)
        self.show(items, places.index(place) if place in places else 0)

    def go_to(self, index: int, centre: bool = False) -> None:
        index = max(1, index)
        if index < len(self.items) and isinstance(self.items[index], Entry):
            index += -1 if index == self.cursor - 1 else 1
        if index < self.cursor:
            super().go_to(index - 1)  # Which brings its heading into view.
        super().go_to(index, centre)

    def _line(self, item: Hit | Entry, width: int) -> Line:
        if isinstance(item, Entry):
            facts = [(marks(item) + " (subagent)" * item.subagent, "warn"), (f" {item.folder[:24]}", "accent")]
            return apart([(item.title, "bold")], [*facts, (f" · {age_of(item)}", "muted")], width)
        name = who(item.row, FORMATS[item.entry.format].speaker)
        return [
            (f"{item.number:>5} ", "muted"),
            (fit(name, 8) + " ", "bold you" if name == "you" else _INKS.get(item.row.kind, "notes")),
            *marked(self.sought, fit(item.snippet, width - 26), "" if item.in_context else "muted"),
            (" in context", "good") if item.in_context else ("        out", "muted"),
        ]


def marked(query: Query, text: str, ink: str = "") -> list[Span]:
    spans: list[Span] = []
    position = 0
    for start, end in sorted(query.spans(text)):
        if start >= position:
            spans += [(text[position:start], ink), (text[start:end], FOUND)]
            position = end
    return [*spans, (text[position:], ink)]


def excerpt(query: Query, hit: Hit, width: int) -> Iterator[Line]:
    for line in hit.excerpt.splitlines():
        yield from wrapped(marked(query, line), width - 1)

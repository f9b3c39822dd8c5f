"""The matching messages, under the sessions that they are in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from ninefold.conversation.rows import Kind
from storage.actions.search import Hit
from storage.formats import FORMATS
from storage.store.catalogue import Entry
from storage.store.words import Query
from tui.app.spans import Line, Span, fit, width_of, wrapped
from tui.app.widgets.line_list import LineList
from tui.entries import age_of, marks, standing
from tui.labels import who

_INKS = {Kind.REPLY: "replies", Kind.THINKING: "thinking", Kind.CALL: "calls", Kind.SUMMARY: "summary"}
FOUND = "bold underline warn"
_EXAMPLES = {
    "round cart": "both words, or their starts",
    '"round"': "that word only",
    '"round half up"': "that phrase",
    "src/cart.py": "a path or a name, as written",
}


@dataclass(frozen=True)
class Heading:
    """Stands over a session's hits. The cursor passes over it."""

    entry: Entry


class HitList(LineList[Hit | Heading | Entry], can_focus=False):
    """An entry is a session that only its title matches."""

    def __init__(self) -> None:
        super().__init__(self._line, classes="pane")
        self.sought = Query("")

    def show_hits(self, query: Query, titled: Sequence[Entry], hits: Sequence[Hit], hold: bool) -> None:
        """If `hold`, the cursor stays on its item while that is still among them."""
        self.sought, held = query, _place(self.current) if hold else None
        items: list[Hit | Heading | Entry] = list(titled)
        for entry, group in groupby(hits, lambda hit: hit.entry):
            items += [Heading(entry), *group]
        places = list(map(_place, items))
        self.show(items, places.index(held) if held and held in places else 0)

    def go_to(self, index: int, centre: bool = False) -> None:
        index = max(0, index)
        if index < len(self.items) and isinstance(self.items[index], Heading):
            index += -1 if 0 < index == self.cursor - 1 else 1
        if 0 < index <= self.cursor:
            super().go_to(index - 1)  # Which brings its heading into view.
        super().go_to(index, centre)

    def _line(self, item: Hit | Heading | Entry, width: int) -> Line:
        if not isinstance(item, Hit):
            entry = item.entry if isinstance(item, Heading) else item
            facts = [(marks(entry) + " (subagent)" * entry.subagent, "warn"), (f"  {entry.folder[:24]}", "accent")]
            facts += [(f" · {age_of(entry)}", "muted")]
            return [*marked(self.sought, fit(entry.title, width - width_of(facts)), "bold"), *facts]
        name = who(item.row, FORMATS[item.entry.format].speaker)
        return [
            (f"{item.number:>5} ", "muted"),
            (fit(name, 8) + " ", "bold you" if name == "you" else _INKS.get(item.row.kind, "notes")),
            *marked(self.sought, fit(item.snippet, width - 27), "" if item.in_context else "muted"),
            (f"{standing(item.in_context):>12}", "good" if item.in_context else "muted"),
        ]


def _place(item: Hit | Heading | Entry | None) -> object:
    return (item.entry.path, item.number) if isinstance(item, Hit) else isinstance(item, Entry) and item.path


def marked(query: Query, text: str, ink: str = "") -> list[Span]:
    return [(piece, FOUND if found else ink) for piece, found in query.split(text)]


def examples(width: int) -> Iterator[Line]:
    return ([(fit(query, 17), "code"), (meaning, "muted")] for query, meaning in _EXAMPLES.items())


def excerpt(query: Query, hit: Hit, width: int) -> Iterator[Line]:
    for line in hit.excerpt.splitlines():
        yield from wrapped(marked(query, line), width - 1)

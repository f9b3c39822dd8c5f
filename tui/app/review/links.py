"""The new context as lines, each linked to the rows that it came from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ninefold.compaction.edits import CITATION, items
from ninefold.conversation import markup
from ninefold.conversation.rows import FROM_COMPACTION, Kind, Row
from ninefold.text import squeeze
from tui.app.spans import Line
from tui.app.widgets import highlight

_FILE_NAME = re.compile(r"[\w.-]{1,80}\.\w{1,8}")
_ATTACHMENT = re.compile(r'<(file|plan|todos|skill|hook) name="(.*?)"(?: status="(\w+)")?>')
LONGEST_ITEM = 20_000


@dataclass(frozen=True)
class Linked:
    spans: Line = ()
    sources: tuple[int, ...] = ()
    heading: str = ""  # The section or attachment that it is in.
    row: Row | None = None  # For a row that was kept, which takes one line.


class Sources:
    """Where a summary cites no rows, its file names and quotes lead back to them."""

    def __init__(self, before: Sequence[Row]) -> None:
        self._files: dict[str, list[int]] = {}
        self._words = [(words, row.number) for row in before if len(words := squeeze(row.said[:200])[:40]) >= 12]
        for row in before:
            for path in row.tool.paths if row.tool else ():
                self._files.setdefault(path.replace("\\", "/").rpartition("/")[2], []).append(row.number)

    def of(self, item: str, cites: bool) -> tuple[int, ...]:
        own = [line for line in item.split("\n") if not line.lstrip().startswith(">")] if cites else []
        flat = squeeze(item[:2_000])
        numbers = [int(number) for line in own for number in CITATION.findall(line)]
        numbers = numbers or [number for words, number in self._words if words in flat]
        named = (number for name in _FILE_NAME.findall(flat[:200])[:1] for number in self._files.get(name, ())[::-1])
        return tuple(dict.fromkeys([*numbers, *named]))


def linked_lines(before: Sequence[Row], after: Sequence[Row], width: int) -> list[Linked]:
    sources = Sources(before)
    known = {row.id for row in before}
    lines: list[Linked] = []
    for row in after:
        if row.id in known or row.kind not in FROM_COMPACTION:
            if lines and lines[-1].row is None:
                lines += [Linked(), Linked(_rule("kept", width))]
            lines.append(Linked(sources=(row.number,), row=row))
            continue
        name = {Kind.SUMMARY: "summary · user", Kind.BRIDGE: "bridge · assistant"}.get(row.kind, "attached · user")
        lines += [Linked()] * bool(lines) + [Linked(_rule(name, width))]
        if row.kind is Kind.BRIDGE:
            last = tuple(other.number for other in before[-20:] if other.kind is Kind.REPLY and other.text in row.text)
            lines += [Linked(spans, last[-1:]) for spans in highlight.prose(row.text, width)]
        else:
            lines += _text(row, sources, width)
    return lines


def _text(row: Row, sources: Sources, width: int) -> Iterator[Linked]:
    ours = markup.kind_of(row.text) is not None
    text = markup.unwrapped(row.text) or "The agent encrypted this summary, so it cannot be shown."
    heading, attached = "", tuple[int, ...]()
    for item in items(text):
        if row.kind is Kind.ATTACHMENT and (opening := _ATTACHMENT.match(item)):
            heading, attached = opening[2], sources.of(opening[2].rpartition("/")[2], False)
            yield Linked([(f"{opening[2]} ", "bold accent"), (opening[3] or opening[1], "warn")], attached, heading)
            item = item.partition("\n")[2]
        elif row.kind is Kind.ATTACHMENT and re.fullmatch(r"</(file|plan|todos|skill|hook)>\s*", item):
            item = "\n"
        elif item.startswith("## ") and row.kind is Kind.SUMMARY:
            heading = item.partition("\n")[0][3:]
        numbers = attached if row.kind is Kind.ATTACHMENT else sources.of(item, ours)
        shown = item if len(item) < LONGEST_ITEM else f"{item[:LONGEST_ITEM]}\n[… Sections shows the rest]"
        for line in shown.split("\n") if item.strip() else [""] * bool(item):
            parts = (
                highlight.plain(line or " ", width, "muted")
                if row.kind is Kind.ATTACHMENT
                else highlight.prose_line(line, width)
            )
            yield from (Linked(spans, numbers, heading) for spans in parts)


def _rule(name: str, width: int) -> Line:
    return [("━━ ", "summary"), (name, "bold summary"), (" " + "━" * width, "summary")]

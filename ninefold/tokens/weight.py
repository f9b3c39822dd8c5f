"""Where a context's tokens are: by tool, by file and by message."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ninefold.conversation.history import Conversation
from ninefold.conversation.rows import Act, Row
from ninefold.text import plural
from ninefold.tokens.meter import Meter


@dataclass(frozen=True)
class Load:
    name: str
    tokens: int
    detail: str
    messages: list[int]  # Largest first.


@dataclass(frozen=True)
class Weight:
    tools: list[Load]
    files: list[Load]
    largest: list[Row]
    wasted: dict[str, str]  # By row id: stale for a read of a file edited since, repeated for one that was read again.


def weigh(conversation: Conversation, meter: Meter) -> Weight:
    largest = sorted(conversation.context, key=lambda row: -meter.rows[row.id])
    wasted = wasted_reads(conversation.context)
    tools: dict[str, list[Row]] = defaultdict(list)
    files: dict[str, list[Row]] = defaultdict(list)
    for row in largest:
        if row.tool:
            tools[row.tool.name].append(row)
            for path in row.tool.paths[:1]:
                files[path.removeprefix(f"{conversation.project}/") if conversation.project else path].append(row)

    def loads(groups: dict[str, list[Row]], by_file: bool) -> list[Load]:
        found = [
            Load(
                name,
                sum(meter.rows[row.id] for row in rows),
                file_use(rows, wasted) if by_file else plural(len(rows), "call"),
                [row.number for row in rows],
            )
            for name, rows in groups.items()
        ]
        return sorted(found, key=lambda load: -load.tokens)

    return Weight(loads(tools, False), loads(files, True), largest, wasted)


def wasted_reads(context: list[Row]) -> dict[str, str]:
    edited: set[str] = set()
    read: set[tuple[str, int]] = set()
    wasted = {}
    for row in reversed(context):
        if (tool := row.tool) and not tool.failed:
            edited.update(change.path for change in tool.changes)
            if tool.act is Act.READ:
                if tool.path in edited or read & {(tool.path, tool.line), (tool.path, 0)}:
                    wasted[row.id] = "stale" if tool.path in edited else "repeated"
                read.add((tool.path, tool.line))
    return wasted


def file_use(rows: Iterable[Row], wasted: dict[str, str]) -> str:
    """Such as "4 reads, 3 stale, 2 edits"."""
    marks = [mark for row in rows if row.tool for mark in (row.tool.act, wasted.get(row.id))]
    parts = [plural(marks.count(Act.READ), "read")]
    parts += [f"{marks.count(mark)} {mark}" for mark in ("stale", "repeated")] + [plural(marks.count(Act.EDIT), "edit")]
    return ", ".join(part for part in parts if not part.startswith("0"))

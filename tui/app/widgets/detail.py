"""One row, whole."""

from collections.abc import Iterator

import msgspec

from ninefold.conversation import markup
from ninefold.conversation.rows import Act, Kind, Row
from tui.app.spans import Line, wrapped
from tui.app.widgets import highlight

_TODO_MARKS = {"completed": ("[x] ", "good"), "in_progress": ("[>] ", "warn")}


def detail(row: Row, width: int) -> Iterator[Line]:
    if row.tool:
        yield from _call(row, width)
    elif row.kind is Kind.THINKING:
        yield from highlight.plain(row.text or "The agent did not record this thinking as text.", width, "muted")
    else:
        yield from highlight.prose(
            markup.unwrapped(row.text) or "The agent encrypted this." * (row.kind is Kind.SUMMARY), width
        )


def _call(row: Row, width: int) -> Iterator[Line]:
    tool = row.tool
    assert tool
    if tool.changes:
        for change in tool.changes:
            yield from wrapped([(f"{change.verb} ", "muted"), (change.path, "bold")], width)
            yield from highlight.edit(change.old, change.new, change.path.rpartition(".")[2], width)
    elif tool.act is Act.RUN:
        yield from highlight.code(row.text, "", width, ("$ ", "bold accent"))
    elif tool.act is Act.READ:
        yield from highlight.plain(row.text, width, "bold")
    elif tool.todos:
        for todo in tool.todos:
            yield from wrapped([_TODO_MARKS.get(todo.status, ("[ ] ", "muted")), (todo.text or todo.key, "")], width)
    elif tool.plan:
        yield from highlight.prose(tool.plan, width)
    else:
        arguments = row.blocks[0].get("input")
        for name, value in arguments.items() if isinstance(arguments, dict) else ():
            yield from highlight.plain(name, width, "muted")
            yield from highlight.code(
                value if isinstance(value, str) else msgspec.json.encode(value).decode(), "", width, ("  ", "")
            )
    outcome = "refused" if tool.refused else "failed" if tool.failed else "result" if tool.answered else "no result"
    yield [("── ", "faint"), (outcome, "bad" if tool.failed else "muted"), (" " + "─" * width, "faint")]
    if tool.act is Act.READ and not tool.failed:
        yield from highlight.numbered_code(tool.output, tool.path.rpartition(".")[2], width)
    elif tool.act in (Act.DELEGATE, Act.FETCH):
        yield from highlight.prose(tool.output, width)
    else:
        yield from highlight.plain(tool.output, width)

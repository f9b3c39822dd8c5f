"""What the first screen says when there is no session to list."""

from collections.abc import Iterator

from storage.formats import FORMATS
from tui.app.spans import Line, fit, wrapped


def welcome(width: int) -> Iterator[Line]:
    lines: list[Line] = [
        [],
        [("There are no sessions here yet.", "bold")],
        [],
        [("ninefold shows what fills an agent's context, and lets you preview, edit and undo its compaction.", "")],
        [],
        [("e  ", "bold accent"), ("Try it on a built-in sample. Nothing of yours is touched.", "")],
        [("o  ", "bold accent"), ("Open a session file from anywhere, or run ", ""), ("ninefold FILE", "code")],
        [],
        [("Sessions in these folders appear by themselves:", "muted")],
        *([(fit(format.agent, 14), "muted"), (str(format.folder()), "")] for format in FORMATS.values()),
    ]
    for line in lines:
        yield from ([("  ", ""), *part] for part in wrapped(line, min(width - 4, 90)))

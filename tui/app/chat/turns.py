"""How the turns of a chat are drawn."""

from collections.abc import Iterator
from functools import partial

from ninefold.conversation.rows import FROM_COMPACTION, Kind, Row
from ninefold.text import one_line
from storage.session import Session
from tui.app.session.heading import with_dividers
from tui.app.spans import Line, fit
from tui.app.widgets import highlight
from tui.app.widgets.lines import Draw
from tui.labels import what, who

MOST_CHARACTERS = 100_000  # The session's own screen shows the rest.
WELCOME = """Type a message and press Enter. Ctrl+J starts a new line.

- `/compact [focus]` replaces the history by a summary
- `/review` previews that summary and lets you edit it first
- `/history` lists the compactions, and rolls them back
- `/quit` leaves; every turn is already saved"""


def blocks_of(session: Session | None) -> dict[object, Draw]:
    """The latest turns, with a divider for each compaction."""
    if session is None:
        return {"welcome": partial(highlight.prose, WELCOME)}
    blocks: dict[object, Draw] = {}
    size = 0
    for item in reversed(with_dividers(session)):
        if size > MOST_CHARACTERS:
            blocks["more"] = partial(divider, f"earlier messages: ninefold {session.id}")
            break
        if isinstance(item, str):
            blocks[item] = partial(divider, item)
        elif item.kind not in (*FROM_COMPACTION, Kind.THINKING) or item.number == 1:
            blocks[item.id] = partial(_row, item, session.format.speaker)
            size += len(item.text) + 200
    return dict(reversed(blocks.items()))


def turn(name: str, number: str, text: str, width: int) -> Iterator[Line]:
    yield [(name, "bold you" if name == "you" else "bold replies"), (f"  {number}", "muted")]
    yield from (highlight.plain if name == "you" else highlight.prose)(text, width)
    yield []


def divider(text: str, width: int) -> list[Line]:
    label = fit(text, width - 6).rstrip()
    return [[("── ", "faint"), (label, "summary"), (" " + "─" * width, "faint")], []]


def _row(row: Row, speaker: str, width: int) -> Iterator[Line]:
    text = row.text if row.kind in (Kind.PROMPT, Kind.REPLY) else what(row)
    shown = text if len(text) <= MOST_CHARACTERS else one_line(text, 2_000)
    return turn(who(row, speaker), f"#{row.number}", shown, width)

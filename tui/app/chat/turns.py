"""How the turns of a chat are drawn."""

from collections.abc import Iterator
from functools import partial

from ninefold.conversation.rows import FROM_COMPACTION, Kind, Row
from ninefold.text import one_line
from storage.session import Session
from tui.app.session.heading import with_dividers
from tui.app.spans import Line, fit, wrapped
from tui.app.widgets import highlight
from tui.app.widgets.lines import Draw
from tui.labels import what, who

MOST_CHARACTERS = 100_000  # The session's own screen shows the rest.
COMMANDS = {
    "/compact [focus]": "replace the history by a summary",
    "/review [focus]": "preview that summary, and edit it first",
    "/undo": "take back the last turn",
    "/history": "list the turns and compactions, and roll them back",
    "/quit": "leave; every turn is already saved",
}


def welcome(width: int) -> Iterator[Line]:
    yield from ([], *wrapped([("Type a message and press Enter.", "bold")], width), [])
    for command, meaning in COMMANDS.items():
        yield from wrapped([(command.ljust(19), "accent"), (meaning, "muted")], width, [(" " * 19, "")])


def blocks_of(session: Session | None, dropped: set[str]) -> dict[object, Draw]:
    """The latest turns, with a divider for each compaction."""
    if session is None:
        return {"welcome": welcome}
    blocks: dict[object, Draw] = {}
    size = 0
    for item in reversed(with_dividers(session)):
        if size > MOST_CHARACTERS:
            blocks["more"] = partial(divider, f"earlier messages: ninefold {session.id}")
            break
        if isinstance(item, str):
            blocks[item] = partial(divider, item)
        elif item.id in dropped:
            blocks[item.id, "dropped"] = partial(_taken_back, item)
            size += 200
        elif item.kind not in (*FROM_COMPACTION, Kind.THINKING) or item.number == 1:
            blocks[item.id] = partial(drawn, item, session.format.speaker)
            size += len(item.text) + 200
    return dict(reversed(blocks.items()))


def turn(name: str, number: str, text: str, width: int) -> Iterator[Line]:
    yield [(name, "bold you" if name == "you" else "bold replies"), (f"  {number}", "muted")]
    yield from (highlight.plain if name == "you" else highlight.prose)(text, width)
    yield []


def divider(text: str, width: int) -> list[Line]:
    label = fit(text, width - 6).rstrip()
    return [[("── ", "faint"), (label, "summary"), (" " + "─" * width, "faint")], []]


def _taken_back(row: Row, width: int) -> list[Line]:
    return [[(fit(f"#{row.number} taken back: {one_line(row.text)}", width), "muted")], []]


def drawn(row: Row, speaker: str, width: int) -> Iterator[Line]:
    text = row.text if row.kind in (Kind.PROMPT, Kind.REPLY) else what(row)
    shown = text if len(text) <= MOST_CHARACTERS else one_line(text, 2_000)
    return turn(who(row, speaker), f"#{row.number}", shown, width)

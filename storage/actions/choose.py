"""Pins, drops and rewordings. They belong to the line, so they need no draft."""

from collections.abc import Sequence

from msgspec.structs import replace

from ninefold.compaction.choices import Choices, Pin
from ninefold.conversation import markup
from ninefold.conversation.rows import FROM_COMPACTION, Kind, Row
from ninefold.conversation.secrets import without_secrets
from ninefold.errors import NinefoldError
from ninefold.text import well_formed
from storage.session import Session
from storage.store.work import changing_choices, choices_of
from storage.workspace import Workspace


def choices_in(workspace: Workspace, session: Session) -> Choices:
    """The line's choices, with each pin under the number that its message has in this session, or 0 if it has none."""
    choices = choices_of(workspace.store, session.line)
    if choices.pins:
        numbers = {row.id: row.number for row in session.conversation.rows}
        choices.pins = [replace(other, number=numbers.get(other.row, 0)) for other in choices.pins]
    return choices


def pin(workspace: Workspace, session: Session, rows: Sequence[Row], pinned: bool = True) -> Choices:
    ids = {row.id for row in rows}
    with changing_choices(workspace.store, session.line) as choices:
        choices.pins = [other for other in choices.pins if other.row not in ids]
        if pinned:
            choices.dropped -= ids
            allowed = without_secrets(choices.applied(rows))
            choices.pins += [Pin.of(row) for row in allowed if row.kind is not Kind.THINKING and row.whole.strip()]
            _clean_pinned_summaries(choices, session)
    return choices


def note(workspace: Workspace, session: Session, text: str) -> Choices:
    new = Pin(well_formed(text))
    if not text.strip():
        raise NinefoldError("The note is empty.", "Write what every later compaction should carry.")
    with changing_choices(workspace.store, session.line) as choices:
        choices.pins = [other for other in choices.pins if other != new] + [new]
    return choices


def unpin(workspace: Workspace, session: Session, pins: Sequence[Pin]) -> None:
    """Also for a pin whose message is not in this session."""
    gone = {other.row or other.text for other in pins}
    with changing_choices(workspace.store, session.line) as choices:
        choices.pins = [other for other in choices.pins if (other.row or other.text) not in gone]


def drop(workspace: Workspace, session: Session, rows: Sequence[Row], dropped: bool = True) -> Choices:
    with changing_choices(workspace.store, session.line) as choices:
        mark_dropped(choices, session, rows, dropped)
    return choices


def mark_dropped(choices: Choices, session: Session, rows: Sequence[Row], dropped: bool) -> None:
    ids = {row.id for row in rows}
    choices.dropped = choices.dropped | ids if dropped else choices.dropped - ids
    choices.pins = [other for other in choices.pins if other.row not in choices.dropped]
    _clean_pinned_summaries(choices, session)


def reword(workspace: Workspace, session: Session, row: Row, text: str) -> Choices:
    """For a call, `text` replaces its output."""
    with changing_choices(workspace.store, session.line) as choices:
        choices.rewritten[row.id] = well_formed(text)
        if text == (row.tool.output if row.tool else row.text):
            del choices.rewritten[row.id]
        (new,) = without_secrets(choices.applied([row]) or [row])
        choices.pins = [Pin.of(new) if other.row == row.id else other for other in choices.pins]
    return choices


def _clean_pinned_summaries(choices: Choices, session: Session) -> None:
    """What a compaction wrote quotes other messages, so a pin on it would carry those that are dropped."""
    rows = session.conversation.rows
    made = {row.id: row for row in rows if row.kind in FROM_COMPACTION and not row.said}
    for index, pinned in enumerate(choices.pins):
        # One from a later session of the line is not among these rows.
        kind = markup.kind_of(pinned.text) if pinned.row else None
        if row := made.get(pinned.row) or (kind and Row(pinned.row, kind, pinned.text, [])):
            choices.pins[index] = replace(pinned, text=choices.applied([row], rows)[0].text)

import click

from ninefold.compaction.choices import Pin
from ninefold.errors import NinefoldError
from ninefold.text import one_line
from storage.actions import choose
from storage.actions.load import open_session
from storage.session import Session
from storage.store.work import choices_of
from storage.workspace import Workspace, open_workspace
from tui.cli.options import messages_argument, ranges, rows_in
from tui.cli.output import json_option, room, show_json, show_lines, tell
from tui.cli.progress import progress


@click.command("pin")
@click.argument("session")
@messages_argument
@click.option("--note", metavar="TEXT", help="Pin a note of your own.")
@click.option("--remove", is_flag=True, help="Take the pins off.")
@json_option
def command(session: str, messages: tuple[range, ...], note: str | None, remove: bool, as_json: bool) -> None:
    """Have every later compaction carry messages or a note word for word.

    MESSAGES are numbers or ranges, such as 4 7-12. With none, it lists the pins.
    """
    with progress("Reading the session"):
        workspace = open_workspace()
        opened = open_session(workspace, session)
    if remove:
        _remove(workspace, opened, messages, note)
    rows = [] if remove else rows_in(opened, messages)
    if rows or (note is not None and not remove):
        with workspace.store.write():
            choose.pin(workspace, opened, rows)
            if note is not None:
                choose.note(workspace, opened, note)
    pins = _listed(workspace, opened)
    held = {pin.row for pin, _ in pins}
    if skipped := [row.number for row in rows if row.id not in held]:
        tell(f"Thinking and empty messages cannot be pinned: {ranges(skipped)}.")
    if as_json:
        show_json([{"message": pin.number or None, "was": was or None, "text": pin.text} for pin, was in pins])
    elif pins:
        names = [f"#{pin.number}" if pin.number else f"was #{was}" if was else "note" for pin, was in pins]
        width = max(6, *map(len, names))
        show_lines(
            [(f"{name:>{width}}  ", "muted"), one_line(pin.text, room(width + 2))]
            for name, (pin, _) in zip(names, pins, strict=True)
        )
    else:
        tell("Nothing is pinned.")


def _listed(workspace: Workspace, session: Session) -> list[tuple[Pin, int]]:
    """Each pin, with the number that it once had if its message is not in this session."""
    was = {pin.row: pin.number for pin in choices_of(workspace.store, session.line).pins}
    return [(pin, 0 if pin.number else was.get(pin.row, 0)) for pin in choose.choices_in(workspace, session).pins]


def _remove(workspace: Workspace, session: Session, spans: tuple[range, ...], note: str | None) -> None:
    pins = _listed(workspace, session)
    chosen = [pin for pin, _ in pins if not pin.number and pin.text == note]
    if note is not None and not chosen:
        raise NinefoldError("No pinned note has that text.", "`ninefold pin SESSION --json` prints each one whole.")
    for span in spans:
        present = [pin for pin, _ in pins if pin.number and pin.number in span]
        taken = {pin.number for pin in present}
        absent = [pin for pin, was in pins if was and was in span and was not in taken]
        if not present and not absent:
            raise NinefoldError(
                f"Nothing is pinned at #{span[0]}{f'-{span[-1]}' * (span[0] < span[-1])}.",
                "`ninefold pin SESSION` lists the pins.",
            )
        chosen += present + absent
    choose.unpin(workspace, session, chosen)

import click

from ninefold.text import one_line
from storage.actions import choose
from storage.actions.load import open_session
from storage.store.work import choices_of
from storage.workspace import open_workspace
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
    rows = rows_in(opened, messages)
    if rows or note is not None:
        with workspace.store.write():
            choose.pin(workspace, opened, rows, not remove)
            if note is not None:
                choose.note(workspace, opened, note, not remove)
    pins = choices_of(workspace.store, opened.line).pins
    held = {pin.row for pin in pins}
    if skipped := [row.number for row in rows if not remove and row.id not in held]:
        tell(f"Thinking and empty messages cannot be pinned: {ranges(skipped)}.")
    if as_json:
        show_json([{"message": pin.number or None, "text": pin.text} for pin in pins])
    elif pins:
        names = [f"#{pin.number}" if pin.row else "note" for pin in pins]
        show_lines(
            [(f"{name:>6}  ", "muted"), one_line(pin.text, room(8))] for name, pin in zip(names, pins, strict=True)
        )
    else:
        tell("Nothing is pinned.")

import click

from ninefold.text import one_line
from storage.actions import choose
from storage.actions.load import open_session
from storage.store.work import choices_of
from storage.workspace import open_workspace
from tui.cli.output import json_option, show, show_json, tell


@click.command("pin")
@click.argument("session")
@click.argument("messages", nargs=-1, type=int)
@click.option("--note", metavar="TEXT", help="Pin a note of your own.")
@click.option("--remove", is_flag=True, help="Take the pins off.")
@json_option
def command(session: str, messages: tuple[int, ...], note: str | None, remove: bool, as_json: bool) -> None:
    """Have every later compaction carry messages or a note word for word."""
    workspace = open_workspace()
    opened = open_session(workspace, session)
    if messages:
        choose.pin(workspace, opened, [opened.row(number) for number in messages], not remove)
    if note:
        choose.note(workspace, opened, note, not remove)
    pins = choices_of(workspace.store, opened.line).pins
    if as_json:
        show_json([{"message": pin.number or None, "text": pin.text} for pin in pins])
    elif pins:
        show("\n".join(f"{f'#{pin.number}' if pin.row else 'note':>6}  {one_line(pin.text)}" for pin in pins))
    else:
        tell("Nothing is pinned.")

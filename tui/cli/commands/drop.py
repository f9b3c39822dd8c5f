import click

from storage.actions import choose
from storage.actions.load import open_session
from storage.workspace import open_workspace
from tui.cli.options import messages_argument, ranges, rows_in
from tui.cli.output import json_option, show, show_json
from tui.cli.progress import progress


@click.command("drop")
@click.argument("session")
@messages_argument
@click.option("--remove", is_flag=True, help="Take the messages back in.")
@json_option
def command(session: str, messages: tuple[range, ...], remove: bool, as_json: bool) -> None:
    """Keep messages out of every later draft, model request and hook.

    MESSAGES are numbers or ranges, such as 4 7-12. With none, it lists what is dropped.
    """
    with progress("Reading the session"):
        workspace = open_workspace()
        opened = open_session(workspace, session)
    dropped = choose.drop(workspace, opened, rows_in(opened, messages), not remove).dropped
    numbers = [row.number for row in opened.conversation.rows if row.id in dropped]
    if as_json:
        show_json({"dropped": numbers})
    else:
        show(f"Dropped: {ranges(numbers) or 'nothing'}")

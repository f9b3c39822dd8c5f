import click

from storage.actions.load import open_session
from storage.actions.rollback import redo
from storage.workspace import open_workspace
from tui.cli.options import force_option
from tui.cli.outcomes import print_outcome
from tui.cli.output import json_option
from tui.cli.progress import progress


@click.command("redo")
@click.argument("session")
@force_option
@json_option
def command(session: str, force: bool, as_json: bool) -> None:
    """Undo the latest rollback, keeping the turns made since."""
    with progress("Redoing"):
        workspace = open_workspace()
        outcome = redo(workspace, open_session(workspace, session), force)
    print_outcome(outcome, as_json)

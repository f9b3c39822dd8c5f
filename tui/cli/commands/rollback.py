import click

from storage.actions.load import open_session
from storage.actions.rollback import rollback
from storage.workspace import open_workspace
from tui.cli.options import POSITIVE, force_option
from tui.cli.outcomes import print_outcome
from tui.cli.output import json_option
from tui.cli.progress import progress


@click.command("rollback")
@click.argument("session")
@click.option("--compaction", type=POSITIVE, metavar="N", help="Undo this one from the log, the agent's own included.")
@click.option("--no-carry", is_flag=True, help="Leave the turns made since in the session where they were made.")
@force_option
@json_option
def command(session: str, compaction: int | None, no_carry: bool, force: bool, as_json: bool) -> None:
    """Undo the latest accept, keeping the turns made since."""
    with progress("Rolling back"):
        workspace = open_workspace()
        outcome = rollback(workspace, open_session(workspace, session), compaction, force, not no_carry)
    print_outcome(outcome, as_json)

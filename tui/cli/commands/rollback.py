import click

from storage.actions.load import open_session
from storage.actions.rollback import rollback
from storage.workspace import open_workspace
from tui.cli.drafts import print_outcome
from tui.cli.options import POSITIVE, force_option
from tui.cli.output import json_option


@click.command("rollback")
@click.argument("session")
@click.option("--compaction", type=POSITIVE, metavar="N", help="Undo this one from the log, the agent's own included.")
@click.option("--no-carry", is_flag=True, help="Leave the turns made since in the session where they were made.")
@force_option
@json_option
def command(session: str, compaction: int | None, no_carry: bool, force: bool, as_json: bool) -> None:
    """Undo the latest accept, keeping the turns made since."""
    workspace = open_workspace()
    print_outcome(rollback(workspace, open_session(workspace, session), compaction, force, not no_carry), as_json)

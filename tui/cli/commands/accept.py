import click

from storage.actions.accept import accept
from storage.workspace import open_workspace
from tui.cli.outcomes import print_outcome
from tui.cli.output import json_option
from tui.cli.progress import progress


@click.command("accept")
@click.argument("draft")
@click.option("--refresh", is_flag=True, help="If the draft is stale, make it again with your edits first.")
@json_option
def command(draft: str, refresh: bool, as_json: bool) -> None:
    """Write a draft as a new session, and say how to resume it.

    DRAFT is the id that `compact`, `trim` or `repair` printed, a unique prefix of it, or `last`.
    """
    with progress("Writing the new session"):
        outcome = accept(open_workspace(), draft, refresh)
    print_outcome(outcome, as_json)

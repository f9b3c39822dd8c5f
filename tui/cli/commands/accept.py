import click

from storage.actions.accept import accept
from storage.workspace import open_workspace
from tui.cli.drafts import print_outcome
from tui.cli.output import json_option


@click.command("accept")
@click.argument("draft")
@click.option("--refresh", is_flag=True, help="If the draft is stale, make it again with your edits first.")
@json_option
def command(draft: str, refresh: bool, as_json: bool) -> None:
    """Write a draft as a new session, and say how to resume it."""
    print_outcome(accept(open_workspace(), draft, refresh), as_json)

import click

from ninefold.compaction.draft import Options
from storage.actions.load import open_session
from storage.actions.review import start_review
from storage.workspace import open_workspace
from tui.cli.drafts import print_draft
from tui.cli.options import POSITIVE, accept_option
from tui.cli.output import json_option
from tui.cli.progress import progress


@click.command("trim")
@click.argument("session")
@click.option("--budget", type=POSITIVE, metavar="TOKENS", help="Stop once the history is this small.")
@click.option("--keep-turns", type=click.IntRange(min=0), default=0, metavar="N", help="Leave the last N turns whole.")
@accept_option
@json_option
def command(session: str, budget: int | None, keep_turns: int, accept_it: bool, as_json: bool) -> None:
    """Draft a context with old tool output shortened, and no summary."""
    with progress("Trimming"):
        workspace = open_workspace()
        review = start_review(workspace, open_session(workspace, session), Options("trim", budget, keep_turns))
    print_draft(review, as_json, accept_it)

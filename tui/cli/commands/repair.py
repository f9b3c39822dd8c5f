from pathlib import Path

import click

from ninefold.errors import NinefoldError
from storage.actions.line import events, head
from storage.actions.load import open_session
from storage.actions.repair import start_repair
from storage.workspace import open_workspace
from tui.cli.drafts import print_draft
from tui.cli.options import POSITIVE, accept_option, project_option
from tui.cli.output import json_option
from tui.cli.progress import progress


@click.command("repair")
@click.argument("session")
@click.option("--compaction", type=POSITIVE, metavar="N", help="Its number in the log; by default the latest.")
@click.option("--replace", is_flag=True, help="Write nine new sections in place of its summary.")
@project_option
@accept_option
@json_option
def command(
    session: str, compaction: int | None, replace: bool, project: Path | None, accept_it: bool, as_json: bool
) -> None:
    """Draft a past compaction again, keeping the turns since."""
    with progress("Drafting"):
        workspace = open_workspace()
        current = head(workspace, open_session(workspace, session))
        standing = [event.number for event in events(workspace, current) if event.number and not event.undone]
        if not (compaction or standing):
            raise NinefoldError("This session has no compaction to repair.", "`ninefold compact` drafts a summary.")
        review = start_repair(workspace, current, compaction or standing[-1], replace, project)
    print_draft(review, as_json, accept_it)

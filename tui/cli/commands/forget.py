import sys

import click

from ninefold.errors import NinefoldError
from storage.actions.find import find_session
from storage.actions.forget import REMAINS, doomed, excluded, forget, remember
from storage.workspace import open_workspace
from tui.cli.output import json_option, show, show_json, tell
from tui.cli.progress import progress


@click.command("forget")
@click.argument("session", required=False)
@click.option(
    "--excluded", "of_excluded", is_flag=True, help="Every stored session of the projects that the config excludes."
)
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--undo", is_flag=True, help="Let syncs store it again, from the agent's file.")
@json_option
def command(session: str | None, of_excluded: bool, yes: bool, undo: bool, as_json: bool) -> None:
    """Erase a session's whole line from the store, and never store it again."""
    if bool(session) == of_excluded or (of_excluded and undo):
        raise click.UsageError("Give a SESSION, or --excluded without --undo.")
    workspace = open_workspace()
    paths = [find_session(workspace, session)] if session else excluded(workspace)
    if not paths:
        raise NinefoldError("The store has no session of an excluded project.", "There is nothing to erase.")
    if undo:
        (path,) = paths
        if not remember(workspace, path):
            raise NinefoldError(f"{path} was not forgotten.", "There is nothing to undo.")
        show_json({"path": path, "forgotten": False}) if as_json else show("The next sync stores it again.")
        return
    with progress("Looking up its line"):
        line = doomed(workspace, *paths)
    tell(f"This erases {line.description}:")
    tell(*(f"  {place}{line.warning(place)}" for place in line.sessions))
    if not yes:
        click.echo("Erase them? [y/N] ", nl=False, err=True)
        if not (answer := sys.stdin.readline()):
            tell("")
        if answer.strip().lower() not in ("y", "yes"):
            raise NinefoldError("Nothing was erased.", "Answer y, or give --yes.")
    with progress("Erasing"):
        forget(workspace, line)
    if as_json:
        tell(REMAINS)
        sessions = [{"session": id, "path": place} for place, id in line.sessions.items()]
        show_json({"forgotten": sessions, "side_files": line.side_files})
    else:
        show(f"Forgotten. {REMAINS}")

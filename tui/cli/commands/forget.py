import sys

import click

from ninefold.errors import NinefoldError
from storage.actions.find import find_session
from storage.actions.forget import REMAINS, doomed, forget, remember
from storage.workspace import open_workspace
from tui.cli.output import json_option, show, show_json, tell


@click.command("forget")
@click.argument("session")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--undo", is_flag=True, help="Let syncs store it again, from the agent's file.")
@json_option
def command(session: str, yes: bool, undo: bool, as_json: bool) -> None:
    """Erase a session's whole line from the store, and never store it again."""
    workspace = open_workspace()
    path = find_session(workspace, session)
    if undo:
        if not remember(workspace, path):
            raise NinefoldError(f"{path} was not forgotten.", "There is nothing to undo.")
        show_json({"path": path, "forgotten": False}) if as_json else show("The next sync stores it again.")
        return
    line = doomed(workspace, path)
    tell(f"This erases {line.description}:")
    tell(*(f"  {place}{' (the only copy)' * (place in line.lost)}" for place in line.sessions))
    if not yes:
        click.echo("Erase them? [y/N] ", nl=False, err=True)
        if not (answer := sys.stdin.readline()):
            tell("")
        if answer.strip().lower() not in ("y", "yes"):
            raise NinefoldError("Nothing was erased.", "Answer y, or give --yes.")
    forget(workspace, line)
    if as_json:
        tell(REMAINS)
        sessions = [{"session": id, "path": place} for place, id in line.sessions.items()]
        show_json({"forgotten": sessions, "side_files": line.side_files})
    else:
        show(f"Forgotten. {REMAINS}")

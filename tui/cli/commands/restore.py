from pathlib import Path

import click

from ninefold.text import plural
from storage.actions.find import find_session
from storage.actions.restore import Restored, restore, restore_all
from storage.workspace import open_workspace
from tui.cli.options import POSITIVE
from tui.cli.output import json_option, show, show_json, tell
from tui.cli.progress import progress


@click.command("restore")
@click.argument("session", required=False)
@click.option("--all", "everything", is_flag=True, help="Every session whose file is gone.")
@click.option("--version", type=POSITIVE, metavar="N", help="Of a file that was rewritten; 1 is the oldest.")
@click.option(
    "--to", type=click.Path(path_type=Path), metavar="FILE", help="Write the session's own file here instead."
)
@json_option
def command(session: str | None, everything: bool, version: int | None, to: Path | None, as_json: bool) -> None:
    """Put a deleted session back, with its side files. No file is overwritten."""
    if bool(session) == everything or (everything and (version or to)):
        raise click.UsageError("Give a SESSION, or --all alone.")
    workspace = open_workspace()
    done, work = [], restore_all(workspace)
    if session:
        with progress("Restoring"):
            work = iter([restore(workspace, find_session(workspace, session), version, to)])
    for restored in work:
        done.append(restored)
        if not as_json:
            show(restored.description)
        if restored.versions > 1 and not version:
            tell(f"The store has {plural(restored.versions, 'version')} of it; see --version and --to.")
    if as_json:
        show_json(_as_json(done[0]) if session else list(map(_as_json, done)))
    elif not done:
        tell("No session is missing.")


def _as_json(restored: Restored) -> dict[str, object]:
    return {
        "session": restored.session,
        "path": restored.path,
        "files": restored.written,
        "versions": restored.versions,
    }

import click

from ninefold.errors import NinefoldError
from ninefold.text import plural
from storage.actions.survey import Survey
from storage.actions.sync import pending, start_again
from storage.workspace import open_workspace
from tui.cli.output import json_option, show, show_json, tell
from tui.cli.progress import progress
from tui.cli.syncing import sync_with_progress


@click.command("sync")
@click.option("--rebuild", is_flag=True, help="Check the stored copies, and make the list and the search index anew.")
@json_option
def command(rebuild: bool, as_json: bool) -> None:
    """Store and index what is new in every session."""
    workspace = open_workspace()
    if rebuild:
        with progress("Checking the stored copies"):
            damaged = start_again(workspace)
        tell(*damaged)
    survey = Survey(workspace)
    done = sync_with_progress(survey, pending(survey))
    workspace.store.close()  # Which moves the log into the file, so that the size is right.
    problems = [synced.problem for synced in done if synced.problem]
    stored, path = len(done) - len(problems), workspace.store.path
    size = path.stat().st_size if path.exists() else 0
    if as_json:
        show_json({"stored": stored, "problems": problems, "store": str(path), "store_bytes": size})
    elif not survey.files:
        show("There are no sessions to store yet.")
    else:
        news = f"Stored {plural(stored, 'session')}" if done else "Nothing is new"
        show(f"{news}. The store is {path} ({size / 1e6:,.1f} MB).")
    if problems:
        raise NinefoldError(f"{plural(len(problems), 'session')} could not be stored.", "The next sync tries again.")

import click

from storage.workspace import open_workspace
from tui.app.launch import launch, launch_session
from tui.cli.options import window_option
from tui.cli.progress import progress


@click.command("open")
@click.argument("session", required=False)
@window_option
def command(session: str | None, window: int | None) -> None:
    """Open the app, on a session or on the list of them. This is the default."""
    workspace = open_workspace()
    workspace.config.window = window or workspace.config.window
    if session is None:
        launch(workspace)
    else:
        from storage.actions.load import open_session

        with progress("Reading the session"):
            opened = open_session(workspace, session)
        launch_session(workspace, opened)

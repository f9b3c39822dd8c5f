import click

from storage.workspace import open_workspace
from tui.app.launch import launch, launch_session
from tui.cli.options import window_option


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

        launch_session(workspace, open_session(workspace, session))

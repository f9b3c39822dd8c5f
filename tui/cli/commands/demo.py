import click

from tui.app.launch import launch_sample


@click.command("demo")
def command() -> None:
    """Open the app on a built-in sample, in a throw-away folder."""
    launch_sample()

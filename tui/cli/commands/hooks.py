import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ninefold.errors import NinefoldError
from tui.cli.output import json_option, show, show_json, tell

if TYPE_CHECKING:
    from storage.actions.hook_settings import Change

LOG_LINES = 10
project_option = click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    is_flag=False,
    flag_value=".",
    metavar="[FOLDER]",
    help="Use the settings of this project, by default the current folder, and not the user's.",
)
yes_option = click.option("-y", "--yes", is_flag=True, help="Make the change without asking.")


@click.group("hooks")
def command() -> None:
    """Guard the compactions that Claude Code runs by itself."""


@command.command()
@project_option
@yes_option
@json_option
def install(project: Path | None, yes: bool, as_json: bool) -> None:
    """Show the change to Claude Code's settings, and make it once confirmed."""
    from storage.actions.hook_settings import installing

    change = installing(_settings_file(project))
    done = "Installed in {}. Restart Claude Code if it is running."
    _make(change, yes, as_json, done, "Already installed in {}.")


@command.command()
@project_option
@yes_option
@json_option
def uninstall(project: Path | None, yes: bool, as_json: bool) -> None:
    """Take out what install added, and nothing else."""
    from storage.actions.hook_settings import uninstalling

    # Asking for it is consent enough where nobody is there to confirm.
    yes = yes or not sys.stdin.isatty()
    _make(uninstalling(_settings_file(project)), yes, as_json, "Removed from {}.", "Not installed in {}.")


@command.command()
@project_option
@json_option
def status(project: Path | None, as_json: bool) -> None:
    """Say where the hooks are installed and how their last runs went."""
    from storage import hook_log
    from storage.actions.hook_settings import settings_files, standing

    places = [standing(scope, path) for scope, path in settings_files(project or Path()).items()]
    log = hook_log.latest(LOG_LINES)
    if as_json:
        show_json({"installed": any(place.installed for place in places), "settings": places, "log": log})
        return
    for place in places:
        state = "installed" if place.installed else "not installed"
        show(f"{place.scope}: {state} in {place.path}" + (f"\n  ! {place.problem}" if place.problem else ""))
    show("\n  ".join([f"Last runs, from {hook_log.file()}:", *log]) if log else "No hook has run yet.")


@command.command(hidden=True)
def run() -> None:
    """What Claude Code calls, with the event on standard input."""
    from storage.actions.guard import run_hook

    click.echo(run_hook(sys.stdin.buffer.read()), nl=False)


def _settings_file(project: Path | None) -> Path:
    from storage.actions.hook_settings import settings_files

    return settings_files(project or Path())["project" if project else "user"]


def _make(change: "Change", yes: bool, as_json: bool, done: str, needless: str) -> None:
    needed = change.after != change.before
    if needed:
        (tell if as_json or not yes else show)(change.diff)
        if not (yes or _confirmed()):
            raise NinefoldError("Nothing was changed.", "Answer y, or pass --yes, to make this change.")
        change.apply()
    if as_json:
        show_json({"path": change.path, "changed": needed, "diff": change.diff})
    else:
        show((done if needed else needless).format(change.path))


def _confirmed() -> bool:
    try:
        return click.confirm("Make this change?", err=True)
    except click.Abort:
        tell("")
        return False

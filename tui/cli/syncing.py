"""A sync as the command line shows it."""

import sys
import time
from collections.abc import Sequence
from contextlib import closing

import click

from ninefold.text import plural
from storage.actions.survey import Found, Survey
from storage.actions.sync import Synced, first_run_notice, sync
from storage.store.database import StoreError
from tui.cli.output import is_terminal, tell

QUIET = 0.5  # Seconds before progress appears.
SELDOM = 5


def sync_with_progress(survey: Survey, files: Sequence[Found]) -> list[Synced]:
    """Progress is one line on a terminal, and a line every few seconds elsewhere."""
    if files and (notice := first_run_notice(survey)):
        tell(notice)
    terminal, total = is_terminal(sys.stderr), sum(file.stamp[0] for file in files)
    done: list[Synced] = []
    size, due, shown = 0, time.monotonic() + (QUIET if terminal else SELDOM), ""
    try:
        with closing(sync(survey.workspace, files)) as steps:
            for synced in steps:
                done.append(synced)
                size += synced.file.stamp[0]
                if time.monotonic() > due:
                    shown = f"Storing {len(done):,} of {plural(len(files), 'session')} · {size / max(total, 1):.0%}"
                    click.echo("\r" * terminal + shown, nl=not terminal, err=True)
                    due = time.monotonic() + (0.1 if terminal else SELDOM)
    except KeyboardInterrupt:
        tell("", f"Stopped after {plural(len(done), 'session')}. The next sync goes on from there.")
        raise click.exceptions.Exit(130) from None
    if shown and terminal:
        click.echo(f"\r{' ' * len(shown)}\r", nl=False, err=True)
    tell(*(text for synced in done for text in (*synced.notices, synced.problem) if text))
    return done


def caught_up(survey: Survey, files: Sequence[Found]) -> Survey:
    """For a command that needs the catalogue, but can do with an old one if the store cannot be written to."""
    if not files:
        return survey
    try:
        sync_with_progress(survey, files)
    except StoreError as error:
        if not survey.catalogued:
            raise
        tell(f"The latest changes are left out. {error}")
    return Survey(survey.workspace)

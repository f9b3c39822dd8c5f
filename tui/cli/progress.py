"""Shows on a terminal that a slow command is still at work."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from threading import Event, Thread

import click

from tui.cli.output import is_terminal

_STARTED = time.monotonic()
QUIET = 0.4  # Seconds from the command's start.


@contextmanager
def progress(label: str) -> Iterator[None]:
    """Nothing may be printed inside it. Its line is erased at the end."""
    if not is_terminal(sys.stderr):
        yield
        return
    done = Event()

    def spin() -> None:
        frames = cycle("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
        while not done.wait(0.1):
            if (seconds := time.monotonic() - _STARTED) > QUIET:
                click.echo(f"\r{next(frames)} {label} · {seconds:.1f} s · Ctrl+C stops".encode(), nl=False, err=True)

    spinner = Thread(target=spin, daemon=True)
    spinner.start()
    try:
        yield
    finally:
        done.set()
        spinner.join()
        click.echo(b"\r\x1b[K", nl=False, err=True)

"""Starts the app in this terminal."""

import gc
import os
import sys
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from ninefold.errors import NinefoldError
from storage.workspace import Workspace, open_workspace
from tui.cli.output import tell

if TYPE_CHECKING:
    from storage.session import Session
    from tui.app.page import Page


def launch(workspace: Workspace, first: "Page | None" = None, greeting: str = "") -> None:
    from tui.app.app import SAMPLE, NinefoldApp

    if not sys.stdout.isatty():
        raise NinefoldError("The app needs a terminal.", "In a pipe, use a command such as `ninefold show SESSION`.")
    sys.setswitchinterval(0.0002)  # A key should not wait long for a thread that is parsing.
    gc.freeze()
    gc.set_threshold(5_000, 3, 200)  # Nor for a collection.
    app = NinefoldApp(workspace, first)
    if greeting:
        app.call_later(app.tell, greeting)
    result = app.run()
    tell(*filter(None, [app.farewell]))
    if result == SAMPLE:
        launch_sample()
    if app.return_code:
        sys.exit(app.return_code)


def launch_session(workspace: Workspace, session: "Session", greeting: str = "") -> None:
    from tui.app.session.screen import SessionScreen

    launch(workspace, SessionScreen(session.path, session=session), greeting)


def launch_sample() -> None:
    """In a throw-away folder that stands in for every agent's and for our own."""
    from pathlib import Path

    from storage.actions.load import load_session
    from storage.sample import environment, lay_out

    with TemporaryDirectory(prefix="ninefold-demo-") as name:
        home = Path(name).resolve()
        os.environ.update(environment(home))
        workspace = open_workspace()
        greeting = "This is a sample, so try anything. Press c to preview a compaction."
        launch_session(workspace, load_session(workspace, lay_out(home)), greeting)
    tell("The sample's folder has been removed. Run `ninefold` to open your own sessions.")

"""Drives the real app through the sample session, and saves its screens in screenshots/."""

import asyncio
import os
import re
import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from storage.sample import lay_out
from storage.workspace import open_workspace
from tests.support.app import running
from tests.support.claude_session import ClaudeSession
from tests.support.cli import run

FOLDER = Path(__file__).parents[2] / "screenshots"
SIZE = (132, 36)
OTHER_SESSIONS = (  # Project, first prompt, hours ago, tokens, compactions.
    ("shop", "Add gift cards to the checkout", 3, 148_000, 1),
    ("ledger", "Find out why the nightly export times out", 7, 96_000, 0),
    ("ledger", "Move the reports from CSV to Parquet", 26, 161_000, 3),
    ("website", "Make the pricing table readable on a phone", 30, 38_000, 0),
    ("shop", "Explain how tax rounding differs by country", 52, 27_000, 0),
    ("deploy", "Rotate the staging certificates", 75, 54_000, 0),
    ("website", "Upgrade the site generator and fix what breaks", 130, 122_000, 2),
    ("shop", "Write tests for partial refunds", 200, 71_000, 0),
)


@contextmanager
def scratch_home():
    with TemporaryDirectory(prefix="demo-") as name:
        home = Path(name).resolve()
        variables = {"HOME": str(home), "USERPROFILE": str(home), "WIN_PD_OVERRIDE_LOCAL_APPDATA": str(home)}
        # A summary names the installed command by its full path, which should not be in a picture.
        with patch.dict(os.environ, variables, clear=True), patch("storage.actions.surround.own_command") as command:
            command.return_value = "ninefold"
            yield home


def write_other_sessions(home):
    for project, prompt, hours, tokens, compactions in OTHER_SESSIONS:
        session = ClaudeSession(home, project)
        session.clock = datetime.now(UTC) - timedelta(hours=hours)
        session.turn(prompt)
        for _ in range(compactions):
            session.compacted(prompt).turn("Go on")
        session.context = tokens
        session.turn("Now run the tests", "They pass.")


def save(user, name):
    user.app.clear_notifications()
    svg = user.app.export_screenshot(title="ninefold", simplify=True)
    svg = re.sub(r"@font-face\s*{.*?}", "", svg, flags=re.S)  # They name a font on the web.
    svg = svg.replace("<style>", "<style>text{font-variant-ligatures:none}rect{shape-rendering:crispEdges}", 1)
    assert str(Path(sys.prefix)) not in user.screen
    (FOLDER / f"{name}.svg").write_text(svg, encoding="utf-8")


async def go_to(user, text):
    await user.press("g")
    while not re.search(f"▌[^│]*{text}", user.screen):
        await user.press("j")


async def tour(workspace, sample):
    async with running(workspace, size=SIZE) as user:
        await user.sees("overhead")
        save(user, "sessions")
    async with running(workspace, sample, SIZE) as user:
        await go_to(user, "checkout.py")
        save(user, "session")
        await user.press("w", "2")
        save(user, "weight")
        await user.press("escape", "c")
        await go_to(user, "Round per line")
        save(user, "review")
        await user.press("2", *["down"] * 6, "ctrl+t")
        save(user, "sections")
        await user.press("ctrl+t", "up", "enter", "f7", "delete", "escape", "down", "enter", "f7", "delete", "escape")
        await user.press("3")
        save(user, "check")
        while "put back" in user.screen:
            await user.press("b")
        await user.press("a", "enter", "h")
        await user.sees("its summary")
        save(user, "history")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    with scratch_home() as home:
        write_other_sessions(home)
        workspace = open_workspace()
        sample = lay_out(home)
        run("sync")
        asyncio.run(tour(workspace, sample))
        workspace.store.close()

"""Whatever the user presses, however fast, the app stays up and the agent's file stays as it was."""

import random

import pytest

from tests.support.app import running
from tests.support.claude_session import shop_session
from tui.app.sessions.screen import SessionsScreen

MOVES = ["up", "down", "down", "pageup", "g", "G", "tab", "shift+up", "enter", "enter", "escape", "escape", "space"]
ACTIONS = [*"ccaathhwpd=sEuPvenN[]123bxoVUry/?", "ctrl+t"]


async def press_at_random(user, rng, count):
    for _ in range(count):
        width, height = user.app.size
        match rng.randrange(25):
            case 0:
                await user.pilot.click(
                    offset=(rng.randrange(width), rng.randrange(height - 1)), times=rng.randint(1, 2)
                )
            case 1:
                await user.pilot.resize_terminal(*rng.choice([(80, 24), (200, 50), (40, 10)]))
            case _ if isinstance(user.app.screen, SessionsScreen):
                await user.pilot.press("enter")
            case _:
                await user.pilot.press(rng.choice(MOVES + ACTIONS))
        if rng.random() < 0.6:
            await user.settle()


@pytest.mark.parametrize("seed", range(3))
async def test_any_keys(workspace, home, seed, monkeypatch):
    monkeypatch.setenv("PATH", "")  # With no client and no key, a rewrite has nowhere to go.
    session = shop_session(home).compacted("We fixed the rounding.").turn("Now look at refunds", "They are fine.")
    before = session.path.read_bytes()
    async with running(workspace, session.path, (80, 24)) as user:
        await press_at_random(user, random.Random(seed), 60)
        assert user.app.is_running
    assert session.path.read_bytes() == before

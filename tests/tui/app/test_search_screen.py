import pytest

from tests.support.app import running
from tests.support.claude_session import ClaudeSession, shop_session


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_hits_follow_the_typing_and_open_at_their_message(home, workspace, size):
    shop_session(home)
    older = ClaudeSession(home, "zoo").turn("Feed the otter").turn("Chase the otter").compacted("Fed.").turn("On")
    newer = ClaudeSession(home, "zoo")
    newer.clock = older.clock
    newer.turn("Wash [/bold] otters")
    async with running(workspace, size=size) as user:
        await user.press("slash")
        assert "Type to search" in user.screen
        await user.type("otter")
        assert "3 messages in 2 sessions" in user.screen
        lines = user.screen.split("\n")
        assert any("Wash [/bold] otters" in line and "in context" in line for line in lines)
        assert any("Chase the otter" in line and "history" in line for line in lines)
        await user.press("up", "down", "down", "down", "up", "up", "down", "down", "enter")
        assert (user.app.screen.path, user.app.screen.messages.row.number) == (older.path, 3)
        await user.press("escape")
        await user.type(' "(q?')
        assert "No message matches" in user.screen
        await user.press("enter", "down", "escape")
        assert "3 sessions" in user.screen


async def test_enter_waits_for_what_was_typed_and_filters_apply(home, workspace):
    ClaudeSession(home).turn("A heron").compacted("Birds.").turn("On")
    plain = ClaudeSession(home).turn("A hen")
    async with running(workspace) as user:
        await user.press("slash")
        await user.pilot.press(*"hen", "enter")
        await user.sees("c compact")
        assert user.app.screen.path == plain.path
        await user.press("escape", "escape", "c", "slash")
        await user.type("he")
        assert "compacted only · 1 message in 1 session" in user.screen


async def test_a_session_is_found_by_its_title_alone(home, workspace):
    renamed = ClaudeSession(home).turn("First words")
    renamed.raw({"type": "custom-title", "customTitle": "Billing rework", "sessionId": renamed.id})
    ClaudeSession(home).turn("Hello").turn("Look at billing")
    async with running(workspace) as user:
        await user.press("slash")
        await user.type("billing")
        assert "First words" in user.screen
        await user.press("down")
        assert "First words" not in user.screen
        await user.press("up", "enter")
        assert user.app.screen.path == renamed.path

import re
from contextlib import asynccontextmanager

import pytest
from textual.events import Key

from storage.actions.chat import Chat
from tests.support.app import User
from tests.support.messages_server import MessagesServer, Reply, text, texts_of
from tests.support.summaries import asks_for_summary, summary
from tui.app.app import NinefoldApp
from tui.app.chat.screen import ChatScreen

PROSE = "The ledger balances once the refunds are entered. " * 120


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with MessagesServer() as server:
        server.responder = lambda body: summary() if asks_for_summary(body) else PROSE
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@asynccontextmanager
async def chatting(workspace, **options):
    async with NinefoldApp(workspace, ChatScreen(Chat(workspace, **options))).run_test(size=(80, 24)) as pilot:
        user = User(pilot)
        await user.settle()
        yield user


async def send(user, *messages):
    for message in messages:
        user.app.screen.prompt.insert(message)
        await user.press("enter")


def total(user):
    return int(re.search(r"([\d,]+) / ", user.screen)[1].replace(",", ""))


async def test_the_bar_follows_typing_and_the_reply_streams(server, workspace):
    server.send(Reply([text("A [/bold] start\nand an end")], usage={"input_tokens": 4_000}, pause_after="start"))
    async with chatting(workspace) as user:
        assert server.url in user.screen and total(user) == 0
        await user.type("q hi?")
        await user.press("ctrl+j", "x")
        assert total(user) > 0
        await user.pilot.press("enter")
        await user.sees("A [/bold] start")
        server.resume.set()
        await user.settle()
        assert "and an end" in user.screen and 4_000 < total(user) < 4_050
    assert texts_of(server.requests[0]) == ["q hi?\nx"] and "ninefold chat " in user.app.farewell


async def test_compact_then_roll_back_in_history(server, workspace):
    async with chatting(workspace) as user:
        await send(user, "One", "Two", "Three", "/compact the refunds")
        assert "Compacted from" in user.screen and "compaction 1" in user.screen
        await send(user, "Four")
        assert len(server.requests[-1]["messages"]) == 3
        await user.press("f2", "u", "enter", "escape")
        await send(user, "Five")
    assert texts_of(server.requests[-1])[::2] == ["One", "Two", "Three", "Four", "Five"] and server.rejected == []


async def test_a_reviewed_compaction_is_where_the_chat_goes_on(server, workspace):
    async with chatting(workspace) as user:
        await send(user, "One", "Two", "/review")
        await user.press("a", "escape")
        await send(user, "Three")
    assert texts_of(server.requests[-1])[0].startswith("<conversation-summary>")


async def test_enter_does_not_overtake_quick_typing(server, workspace):
    async with chatting(workspace) as user:
        for key in [*"first", "ctrl+j", *"second", "enter", *"next"]:
            user.app.post_message(Key(key, key if len(key) == 1 else None))
        await user.sees("The ledger")
        await user.settle()
        assert texts_of(server.requests[0]) == ["first\nsecond"] and user.app.screen.prompt.value == "next"
        assert user.app.screen.prompt.size.height == 1 and "auto-compact off" in user.screen


async def test_turns_are_taken_back_and_restored_in_history(server, workspace):
    async with chatting(workspace) as user:
        await send(user, "One", "Two", "Three", "/undo")
        assert user.app.screen.prompt.value == "Three" and "#5 taken back" in user.screen
        await user.press("f2")
        assert re.search(r"#3  Two +│\n.*#5  Three +taken back", user.screen)
        await user.press("u", "up", "u", "escape")
        await send(user, " again")
    assert texts_of(server.requests[-1])[::2] == ["One", "Three", "Three again"]


async def test_auto_compact(server, workspace):
    workspace.config.window = server.window = 6_000
    async with chatting(workspace, auto_compact=True) as user:
        await send(user, "One", "Two", "Three", "Four", "Five")
        assert "Compacted from" in user.screen and total(user) < 5_700
    assert server.rejected == []


async def test_nothing_typed_is_lost_to_a_failure_a_stop_or_a_wrong_command(server, workspace):
    server.fail(401, "authentication_error", "No")
    server.send(Reply([text("Half of it\nand the rest")], pause_after="Half of it"))
    async with chatting(workspace) as user:
        await send(user, "Precious words")
        assert "ANTHROPIC_API_KEY" in user.screen and "Precious words" in user.screen
        await user.pilot.press("enter")
        await user.sees("Half of it")
        await user.press("escape")
        assert "cancelled" in user.screen and "Half of it" not in user.screen
        await user.press("enter")
        await send(user, "/compcat now")
        assert "There is no /compcat" in user.toasts
    assert [texts_of(body) for body in server.requests] == [["Precious words"]] * 3
    assert "/compcat now" in user.app.farewell

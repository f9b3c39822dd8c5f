import pytest

from storage.actions.review import open_review
from storage.store.work import versions_of
from tests.support.app import running
from tests.support.claude_session import shop_session
from tests.support.cli import run
from tests.support.messages_server import MessagesServer, Reply, text, texts_of
from tests.support.summaries import SECTIONS, summary


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with MessagesServer() as server:
        server.responder = lambda body: summary()
        for name, value in (server.environment | {"PATH": ""}).items():
            monkeypatch.setenv(name, value)
        yield server


def sections(workspace):
    return open_review(workspace, "last").draft.sections


async def test_it_shows_what_goes_where_then_streams_then_shows_the_usage(server, workspace, home):
    server.send(Reply([text(summary({"2. Architecture": "- [/bold] \x1b[2J"}))], pause_after="each caller."))
    async with running(workspace, shop_session(home).path, (80, 24)) as user:
        await user.press("c", "r")
        assert all(fact in user.screen for fact in (server.url, "claude-opus-4-6", "tokens in", "about $"))
        assert server.requests == []
        await user.pilot.press("enter")
        await user.sees("Round once")
        assert "writing" in user.screen and "[/bold] ␛[2J" in user.screen
        assert "Four tests pass" not in user.screen and "CHECKLIST" not in user.screen
        server.resume.set()
        await user.sees(f"Used {server.tokens(server.requests[0]):,} tokens in")
        await user.press("enter", "2")
        assert "Review" in user.screen and "Make checkout" in user.screen
    assert sections(workspace)[3].text == SECTIONS["4. Decisions"]


async def test_escape_sends_nothing_or_cancels(server, workspace, home):
    workspace.config.summariser = "api"  # That only chooses which route is offered.
    server.send(Reply([text(summary())], pause_after="each caller."))
    async with running(workspace, shop_session(home).path) as user:
        await user.press("c", "r", "escape")
        assert server.requests == []
        before = sections(workspace)
        await user.press("r")
        await user.pilot.press("enter")
        await user.sees("Round once")
        await user.press("escape")
        assert "cancelled" in user.toasts and "Review" in user.screen
        server.resume.set()
        await user.settle()
    assert sections(workspace) == before and len(server.requests) == 1


async def test_a_failure_stays_on_screen_and_a_missing_client_cannot_be_sent_to(server, workspace, home):
    server.say(summary(), stop_reason="max_tokens")
    async with running(workspace, shop_session(home).path) as user:
        await user.press("c", "r", "ctrl+r", "enter")
        assert "no `claude` program" in user.screen and server.requests == []
        await user.press("ctrl+r", "enter")
        assert "max_tokens" in user.screen and "The draft is unchanged." in user.screen
    assert {section.author for section in sections(workspace)} == {"offline"}


async def test_a_message_dropped_in_another_window_is_not_sent(server, workspace, home):
    path = shop_session(home).path
    async with running(workspace, path) as user:
        await user.press("c")
        run("drop", path, 1)
        await user.press("r", "enter")
        assert "changed elsewhere" in user.screen and server.requests == []


async def test_the_version_from_before_is_compared_and_restored(workspace, home):
    async with running(workspace, shop_session(home).path) as user:
        await user.press("c")
        before = sections(workspace)
        await user.press("r", "enter", "enter", "V")
        assert "before claude-opus-4-6 rewrote it" in user.screen and sections(workspace) != before
        await user.press("enter")
        assert SECTIONS["1. Task goal"] in user.screen
        await user.press("enter")
    assert sections(workspace) == before


async def test_one_section_with_an_instruction_and_another_model(server, workspace, home):
    server.say("<summary>\n- Rounding, in short.\n</summary>")
    async with running(workspace, shop_session(home).path) as user:
        await user.press("c", "2", "R")
        before = sections(workspace)
        await user.type("shorter")
        await user.press("tab")
        await user.type("local")
        await user.sees("price not known")
        await user.press("enter")
    (body,) = server.requests
    instruction = texts_of(body)[-1]
    assert body["model"] == "local" and instruction.endswith("shorter") and before[0].text in instruction
    assert "Decisions" not in instruction
    assert sections(workspace)[0].text == "- Rounding, in short." and sections(workspace)[1:] == before[1:]


@pytest.mark.parametrize(
    ("choice", "mine", "models"), [((), True, False), (("down",), True, True), (("down", "down"), False, True)]
)
async def test_hand_edits_are_replaced_only_when_the_user_says_so(workspace, home, choice, mine, models):
    async with running(workspace, shop_session(home).path) as user:
        await user.press("c", "2", "e")
        await user.type("MINE")
        await user.press("enter", "escape", "r")
        assert "You have edited Task goal." in user.screen
        await user.press(*choice, "enter", "enter")
    goal = sections(workspace)[0].text
    assert ("MINE" in goal, SECTIONS["1. Task goal"] in goal) == (mine, models)
    assert "MINE" in versions_of(workspace.store, open_review(workspace, "last").id)[0].draft.sections[0].text

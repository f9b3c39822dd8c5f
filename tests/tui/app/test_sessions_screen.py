import pytest

from tests.support.app import running
from tests.support.claude_session import ClaudeSession, shop_session
from tests.support.cli import run
from tests.support.codex_session import CodexSession
from tui.app.app import SAMPLE


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_the_list_previews_and_opens_a_session(home, workspace, size):
    session = shop_session(home)
    async with running(workspace, size=size) as user:
        for text in ("1 session", "Fix the rounding", "shop", "claude", "Add a changelog entry", "cart.py", "~200"):
            assert text in user.screen
        assert "keeps compressed copies" in user.screen
        await user.press("y")
        assert user.app.clipboard.endswith(f"claude --resume {session.id}")
        await user.press("enter")
        assert user.app.screen.path == session.path
        await user.press("escape")
        assert "1 session" in user.screen


async def test_filters_and_sorting(home, workspace):
    ClaudeSession(home, "shop").turn("Cedar").compacted("Summary").turn("On")
    ClaudeSession(home, "blog").turn("Birch [/bold] \x1b[2J")
    CodexSession("/srv/api").turn("Alder").write(home / ".codex")
    async with running(workspace, size=(100, 30)) as user:

        def listed():
            return [entry.title[:5] for entry in user.app.screen.sessions.items]

        assert listed() == ["Alder", "Cedar", "Birch"]
        assert "Birch [/bold] ␛[2J" in user.screen
        await user.press("s", "end", "enter")
        assert listed() == ["Alder", "Birch", "Cedar"]
        await user.click("compacted or not")
        assert listed() == ["Cedar"]
        assert "1 of 3 sessions" in user.screen
        await user.press("a", "end", "enter")
        assert "No session matches" in user.screen
        await user.press("c")
        assert listed() == ["Alder"]
        await user.press("escape", "p", "end", "enter")
        assert listed() == ["Birch"]
        await user.press("escape", "d", "down", "enter")
        assert listed() == []


async def test_restoring_and_forgetting(home, workspace):
    session = shop_session(home)
    data = session.path.read_bytes()
    run("sync")
    session.path.unlink()
    async with running(workspace) as user:
        assert "(stored only)" in user.screen
        await user.press("r")
        assert session.path.read_bytes() == data
        assert "(stored only)" not in user.screen
        await user.press("x")
        assert "own files remain" in user.screen
        await user.press("n")
        assert "1 session" in user.screen
        await user.press("x", "y")
        assert "no sessions here" in user.screen
    assert workspace.store.query("SELECT * FROM sources") == []


async def test_new_sessions_arrive_without_moving_the_cursor(home, workspace):
    for name in ("One", "Two"):
        ClaudeSession(home).turn(name)
    async with running(workspace) as user:
        await user.press("down")
        held = user.app.screen.sessions.current
        ClaudeSession(home).turn("Three").turn("Later")
        await user.press("u")
        assert "3 sessions" in user.screen
        assert user.app.screen.sessions.current.path == held.path


async def test_with_none_it_offers_a_file_and_the_sample(home, workspace, tmp_path):
    outside = ClaudeSession(home, path=tmp_path / "a.jsonl").turn("From elsewhere")
    async with running(workspace, size=(80, 24)) as user:
        assert "ninefold FILE" in user.screen
        await user.press("o")
        user.app.focused.value = str(outside.path)
        await user.press("enter")
        assert "From elsewhere" in user.screen
        await user.press("escape")
        await user.pilot.press("e")
    assert user.app.return_value == SAMPLE
    assert not workspace.store.path.exists()


async def test_the_list_stands_when_the_store_cannot_be_written(home, workspace):
    shop_session(home)
    workspace.store.path.parent.parent.mkdir(parents=True)
    workspace.store.path.parent.touch()
    async with running(workspace) as user:
        await user.sees("Add a changelog entry")
        assert "cannot be used" in " ".join(user.screen.split())  # Where it wraps depends on the path.


async def test_the_preview_splits_the_context_by_kind(home, workspace):
    shop_session(home)
    async with running(workspace, size=(200, 50)) as user:
        await user.sees("results ~")
        assert f"{run('show', 'last')['tokens']:,} / " in user.screen


async def test_every_filter_stays_in_view_on_a_small_screen(home, workspace):
    ClaudeSession(home, "a-project-with-a-long-name").turn("Hello")
    async with running(workspace, size=(80, 24)) as user:
        await user.press("p", "end", "enter", "d", "end", "enter", "c")
        assert "over 30 days ago  c compacted only" in user.screen


async def test_titles_get_more_room_than_the_preview(home, workspace):
    title = "Make the checkout round each line to cents"
    ClaudeSession(home).turn(title)
    async with running(workspace, size=(132, 36)) as user:
        assert f"▌{title}" in user.screen

import pytest

from storage.store.work import choices_of
from tests.support.app import running
from tests.support.claude_session import ClaudeSession, shop_session
from tests.support.cli import go_on, number_of, run


async def test_it_shows_messages_the_budget_and_the_one_under_the_cursor(workspace, home):
    async with running(workspace, shop_session(home).path) as user:
        assert "shop · Fix the rounding in checkout" in user.screen
        assert "/ ~200,000" in user.screen and "auto-compacts in" in user.screen and "overhead" in user.screen
        await user.press("g", "j", "j", "j")
        assert "#4 Read" in user.screen and "2      return round(sum(items), 2)" in user.screen
        assert "1 read, 1 stale, 2 edits" in user.screen
        await user.click("Edit ")
        assert user.screen.index("- round(sum(items), 2)") < user.screen.index("+ to_cents(sum(items))")


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_markup_and_escape_sequences_show_as_text(workspace, home, size):
    hostile = "[/bold] list[int] [@click=app.quit]x \x1b]0;title\x07 \x1b[2J \u202e 你好"
    session = ClaudeSession(home, project="[red]shop").user(hostile).run(hostile, hostile, error=True).reply(hostile)
    async with running(workspace, session.path, size) as user:
        for keys in ([], ["up"], ["enter"], ["escape", "w"], ["escape", "c"], ["e"], ["escape", "3"]):
            await user.press(*keys)
            assert "[/bold] list[int]" in user.screen
            assert not {"\x1b", "\x07", "\u202e"} & set(user.screen)


async def test_find_reaches_history_that_left_the_context(workspace, home):
    session = shop_session(home).compacted("We fixed rounding.").turn("What next?")
    async with running(workspace, session.path) as user:
        assert "compaction 1 · auto" in user.screen
        await user.press("slash")
        await user.type("ledger_1499")
        await user.sees("LEDGER_1499")
        assert "match 1 of 1" in user.screen and "no longer in context" in user.screen
        await user.press("enter", "right_square_bracket")
        assert "The context was replaced here" in user.screen


async def test_decisions_show_in_the_bar_at_once(workspace, home):
    session = shop_session(home)
    async with running(workspace, session.path) as user:

        def after():
            return int(user.screen.split(" after the draft")[0].rpartition("~")[2].replace(",", ""))

        await user.press("g", "p")
        small = after()
        await user.press("j", "j", "j", "j", "equals_sign")
        assert after() > small + 10_000
        await user.press("s")
        assert small < after() < small + 1_000
        await user.press("v", "j", "j", "d")
        choices = choices_of(workspace.store, str(session.path))
        assert len(choices.dropped) == 3 and "public API" in choices.pins[0].text
        await user.press("P")
        await user.type("Use tabs")
        await user.press("enter", "c", "2", *["down"] * 6)
        assert "Use tabs" in user.screen


async def test_it_follows_a_growing_file_and_warns_near_the_line(workspace, home):
    session = shop_session(home)
    async with running(workspace, session.path) as user:
        session.context = 160_000
        session.turn("One more thing", "A fresh reply")
        await user.sees("A fresh reply")
        await user.sees("after the draft")
        assert "soon compact by itself" in user.toasts


async def test_weight_leads_to_the_largest_message(workspace, home):
    async with running(workspace, shop_session(home).path) as user:
        await user.press("w")
        assert "3 calls" in user.screen and "stale or repeated read" in user.screen
        await user.click("By file")
        assert "src/cart.py" in user.screen
        await user.press("1", "enter")
        assert "$ git log --stat" in user.screen


async def test_a_subagent_opens_from_its_call(workspace, home):
    session = ClaudeSession(home).user("Look around").call("Task", {"description": "Explore"}, "Done.\nagentId: a1b2")
    child = ClaudeSession(home, path=session.path.with_name("agent-a1b2.jsonl"))
    child.user("Map the folders", isSidechain=True)
    async with running(workspace, session.path) as user:
        await user.press("o")
        assert "Map the folders" in user.screen
        await user.press("escape")
        assert "Look around" in user.screen
        run("sync")
        child.path.unlink()
        await user.press("c", "a", "enter", "g", "j", "o")
        assert "Map the folders" in user.screen


async def test_a_bad_file_says_what_to_do(workspace, home):
    (home / "empty.jsonl").touch()
    async with running(workspace, home / "empty.jsonl", (200, 30)) as user:
        assert "is empty" in user.screen and "Escape" in user.screen


async def test_help_palette_and_configured_keys_agree(workspace, home):
    workspace.config.keys = {"compact": "x"}
    async with running(workspace, shop_session(home).path) as user:
        assert " x compact" in user.screen
        await user.press("question_mark")
        assert "x         Preview a nine-section compaction" in user.screen
        await user.press("escape", "ctrl+p")
        await user.type("compact")
        await user.sees("Compact (x)")
        await user.press("enter")
        await user.sees("Review · draft")


async def test_a_key_for_an_unknown_action_is_reported(workspace, home):
    workspace.config.keys = {"compcat": "x"}
    async with running(workspace, shop_session(home).path) as user:
        await user.settle()
        assert "compcat" in user.toasts and "no such action" in user.toasts


async def test_it_opens_on_the_last_message_that_is_not_the_clients(workspace, home):
    session = shop_session(home).user("<local-command-stdout>Goodbye</local-command-stdout>")
    async with running(workspace, session.path) as user:
        assert user.screen.count("Shall I commit it?") == 2


async def test_an_edit_to_a_message_outlives_quitting_in_the_middle(workspace, home):
    session = shop_session(home)
    async with running(workspace, session.path) as user:
        await user.press("E")
        await user.pilot.press(*"Mine: ", "ctrl+q")
    assert list(choices_of(workspace.store, str(session.path)).rewritten.values()) == [
        "Mine: Added. Shall I commit it?"
    ]


async def test_an_edited_message_shows_as_edited_until_it_is_put_back(workspace, home):
    session = shop_session(home)
    async with running(workspace, session.path) as user:
        await user.burst("E", *"Mine")
        await user.press("escape")
        assert user.screen.count("MineAdded.") == 2 and "edited" in user.screen
        await user.press("E", "ctrl+r", "escape")
        assert "Mine" not in user.screen and "edited" not in user.screen
    assert not choices_of(workspace.store, str(session.path)).rewritten


async def test_escape_keeps_a_note_and_leaves_the_others_as_they_were(workspace, home):
    session = shop_session(home)
    run("pin", session.path, "--note", "Two\nlines")
    async with running(workspace, session.path) as user:
        await user.burst("P", *"Tabs")
        await user.press("escape")
    assert [pin.text for pin in choices_of(workspace.store, str(session.path)).pins] == ["Two\nlines", "Tabs"]


async def test_the_saved_drafts_marks_show_after_a_restart(workspace, home):
    path = shop_session(home).path
    async with running(workspace, path) as user:
        await user.press("g", "equals_sign")
    async with running(workspace, path) as user:
        assert "=   1 you" in user.screen and "after the draft" in user.screen


async def test_find_and_the_notices_follow_the_file(workspace, home):
    session = shop_session(home)
    async with running(workspace, session.path) as user:
        await user.press("p", "slash")
        await user.type("changelog")
        await user.press("enter")
        session.turn("Sort the changelog")
        await user.sees("Sort the changelog")
        await user.settle()
        await user.press("n")
        assert "match 2 of 2" in user.screen
        session.path.unlink()
        await user.sees("file is gone")


async def test_a_session_that_the_line_has_left_says_so_and_leads_on(workspace, home):
    path = shop_session(home).path
    run("compact", path, "--accept")
    async with running(workspace, path) as user:
        await user.press("t")
        assert "The line moved on" in user.screen and "Review · trim draft" in user.screen
        await user.press("escape", "l")
        assert "1 compaction" in user.screen and "The line moved on" not in user.screen


async def test_a_pin_that_a_rollback_left_behind_is_removed_among_the_notes(workspace, home):
    path = shop_session(home).path
    later = go_on(home, run("compact", path, "--accept")).turn("Left behind")
    run("pin", later.path, number_of(later.path, "Left behind"))
    run("rollback", path, "--no-carry")
    async with running(workspace, path) as user:
        await user.press("P")
        assert "Left behind" in user.screen
        await user.press("tab", "end", "ctrl+u", "enter")
    assert not choices_of(workspace.store, str(path)).pins

import re
import sys

import pytest

from storage.actions.review import open_review
from tests.support.app import running
from tests.support.claude_session import ClaudeSession, shop_session
from tests.support.cli import edit, run


def others(session):
    return [path for path in session.path.parent.glob("*.jsonl") if path != session.path]


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_preview_edit_accept_roll_back_and_redo(workspace, home, size):
    session = shop_session(home)
    original = session.path.read_bytes()
    async with running(workspace, session.path, size) as user:
        await user.press("c")
        assert "before" in user.screen and "history −" in user.screen
        await user.press("2", "down", "down", "down", "enter", "enter")
        await user.type("- Keep Decimal")
        await user.press("escape", "a")
        (written,) = others(session)
        assert "Accepted" in user.screen and written.stem in user.screen.replace("\n", "")
        assert "- Keep Decimal" in written.read_text() and "LEDGER_700" not in written.read_text()
        await user.press("y")
        assert user.app.clipboard.endswith(f"claude --resume {written.stem}")

        await user.press("escape")
        assert "1 compaction" in user.screen
        await user.press("h", "u", "enter")
        assert "Rolled back" in user.screen and not others(session)
        await user.press("escape", "h", "U")
        assert "Redone" in user.screen and others(session) == [written]
    assert session.path.read_bytes() == original


async def test_the_mouse_alone_gets_to_an_accept(workspace, home):
    session = shop_session(home)
    async with running(workspace, session.path) as user:
        await user.click(" c compact")
        await user.click("Sections")
        await user.click("[x] cart.py", times=2)
        assert "[ ] cart.py" in user.screen
        await user.click(" a accept")
    assert "reattached-files" not in others(session)[0].read_text()


async def test_the_two_sides_of_the_diff_are_linked(workspace, home):
    async with running(workspace, shop_session(home).path) as user:
        await user.press("c", *["down"] * 7)
        assert "#8 in" in user.screen and "All user instructions" in user.screen
        await user.press("tab", "down")
        assert "▸~  13 you" in user.screen


async def test_typing_survives_a_restart_and_moves_the_bar(workspace, home):
    session = shop_session(home)
    async with running(workspace, session.path) as user:
        await user.press("c", "e")
        bar = user.screen.split("\n")[2]
        await user.type(" and also the refunds")
        assert user.screen.split("\n")[2] != bar
        await user.pilot.press("x", "ctrl+q")
    async with running(workspace, session.path) as user:
        await user.press("c", "2")
        assert "Task goal" in user.screen and "✎" in user.screen
    assert open_review(workspace, "last").draft.sections[0].text.endswith("and also the refundsx")


async def test_a_finding_follows_typing_and_one_key_puts_it_back(workspace, home):
    async with running(workspace, shop_session(home).path) as user:
        await user.press("c", "2")
        for _ in range(9):
            await user.press("enter", "f7", "backspace", "escape", "down")
        await user.press("3")
        assert "lost" in user.screen and "Never touch the public API" in user.screen
        found = len(user.app.screen.findings.list.items)
        await user.press("b")
        assert len(user.app.screen.findings.list.items) < found
        found = len(user.app.screen.findings.list.items)
        await user.press("x")
        assert f"Check ({found - 1})" in user.screen
        await user.press("enter")
        assert "Before" in user.screen


async def test_a_stale_draft_is_refreshed_with_its_edits(workspace, home):
    session = shop_session(home)
    async with running(workspace, session.path) as user:
        await user.press("c", "e", "enter")
        await user.type("- My note")
        session.turn("Rename the module to basket")
        await user.press("escape", "a")
        assert "stale" in user.screen and not others(session)
        await user.press("enter", "V")
        assert "before refreshing" in user.screen
        await user.press("escape", "a")
    text = others(session)[0].read_text()
    assert "- My note" in text and "Rename the module to basket" in text


async def test_an_untouched_line_keeps_its_control_characters(workspace, home):
    session = ClaudeSession(home).turn("first \x1b[1m line\r\nsecond\u2028line of the prompt")
    async with running(workspace, session.path) as user:
        await user.press("c", "2", *["down"] * 5, "enter", "enter")
        await user.type("- more")
        await user.press("escape")
    section = open_review(workspace, "last").draft.sections[5]
    assert section.text == section.generated + "\n- more"


async def test_a_message_is_reworded_and_later_turns_are_kept(workspace, home):
    session = shop_session(home)
    async with running(workspace, session.path) as user:
        await user.press("c", *["down"] * 8, "u")
        assert "=   8 you" in user.screen and "~   7 claude" in user.screen
        await user.press("up", "E", "f7")
        await user.type("Run only the cart tests")
        await user.press("escape", "a")
    text = others(session)[0].read_text()
    assert "Run only the cart tests" in text and "Now run the tests" not in text and "4 passed" in text


async def test_options_and_trim(workspace, home):
    session = shop_session(home)
    async with running(workspace, session.path) as user:
        await user.press("c", "o", "tab")
        await user.type("1")
        await user.press("enter")
        assert "=  13 you" in user.screen
        await user.press("escape", "t")
        assert "=   1 you" in user.screen and "A trim" not in user.screen
        await user.press(*["down"] * 4, "s")
        assert "<   5 Bash" in user.screen
        await user.press("a")
    assert "characters left out of #5" in others(session)[0].read_text()


async def test_a_session_from_elsewhere_reads_files_only_when_allowed(workspace, home):
    session = shop_session(home, path=home / "downloads" / "theirs.jsonl")
    async with running(workspace, session.path) as user:
        await user.press("c", "2")
        assert "no files were read" in user.screen and "[x] cart.py" not in user.screen
        await user.press("F", "y")
        assert "[x] cart.py" in user.screen


async def test_the_users_editor_replaces_a_section(workspace, home, monkeypatch):
    from contextlib import nullcontext

    script = home / "editor.py"
    script.write_text("import sys; open(sys.argv[1], 'w').write('From my editor\\n')")
    monkeypatch.setenv("EDITOR", f"{sys.executable} {script}")
    async with running(workspace, shop_session(home).path) as user:
        monkeypatch.setattr(user.app, "suspend", nullcontext)  # The pilot has no terminal to hand over.
        await user.press("c", "e", "ctrl+o", "escape")
    assert open_review(workspace, "last").draft.sections[0].text == "From my editor"


async def test_a_restored_version_decides_which_hand_edits_last(workspace, home):
    session = shop_session(home)
    draft = edit(run("compact", session.path), 4, "The earlier wording.")
    session.turn("One more thing")
    async with running(workspace, session.path) as user:
        await user.press("c")
        edit(draft, 4, "The later wording.")
        await user.press("escape", "c", "V", "enter", "enter")
    decisions = run("compact", session.path)["sections"][3]["text"]
    assert "The earlier wording." in decisions and "The later wording." not in decisions


@pytest.mark.parametrize("keys", [["e"], ["j", "j", "d", "e"], ["2", "enter"]])
async def test_words_typed_ahead_land_in_the_section_and_are_never_commands(workspace, home, keys):
    session = shop_session(home)
    async with running(workspace, session.path) as user:
        await user.press("c")
        await user.burst(*keys, *"alsokeep")
        await user.sees("alsokeep")
    assert any(section.text.endswith("alsokeep") for section in open_review(workspace, "last").draft.sections)
    assert not others(session)


async def test_history_shows_the_figures_that_the_review_did_and_only_keys_that_apply(workspace, home):
    def figures():
        return re.findall(r"[\d,]+ +\d+ message", user.screen)

    async with running(workspace, shop_session(home).path) as user:
        await user.press("c")
        previewed = figures()
        await user.press("a", "enter", "h")
        assert len(previewed) == 2 and figures() == previewed
        assert "u roll back" in user.screen and "U redo" not in user.screen
        await user.press("u", "enter", "enter", "h")
        assert "u roll back" not in user.screen and "U redo" in user.screen


async def test_an_emptied_section_can_be_reset_for_good(workspace, home):
    path = shop_session(home).path
    generated = run("compact", path)["sections"][2]["text"]
    async with running(workspace, path) as user:
        await user.press("c", "2", "down", "down", "enter", "f7", "delete")
        assert "^r reset" in user.screen
        await user.press("ctrl+r")
        assert "cart.py: edited" in user.screen and "^r reset" not in user.screen
    assert run("compact", path)["sections"][2]["text"] == generated


async def test_words_are_put_back_once_and_in_order(workspace, home):
    session = ClaudeSession(home)
    prompts = [f"Rename the {name} module to something shorter" for name in ("billing", "ledger", "invoice")]
    for prompt in prompts:
        session.user(prompt).run("cat log", "A line\n" * 3_000).reply("Done.")
    draft = run("compact", session.path)
    for number in (1, 6, 8, 9):
        edit(draft, number, "")
    async with running(workspace, session.path) as user:
        await user.press("c", "3")
        await user.burst("b", "b")
        await user.press("b", "b")
    assert re.findall("Rename.*", open_review(workspace, "last").section(6).text) == prompts


async def test_a_made_up_finding_opens_the_editor_on_it(workspace, home):
    path = shop_session(home).path
    edit(run("compact", path), 4, 'The user said "push it all to production tonight".\nMore.')
    async with running(workspace, path) as user:
        await user.press("c", "3", "enter")
        await user.type("X")
    assert '"Xpush it all' in open_review(workspace, "last").section(4).text

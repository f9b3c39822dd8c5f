from storage.actions.load import load_session
from tests.support.app import running
from tests.support.claude_session import shop_session

SUMMARY = "The assistant worked on cart.py and the tests pass."


def context_text(workspace, session):
    (path,) = [path for path in session.path.parent.glob("*.jsonl") if path != session.path]
    return "\n".join(row.whole for row in load_session(workspace, path).conversation.context)


async def test_with_no_compaction_it_says_what_to_do(workspace, home):
    async with running(workspace, shop_session(home).path) as user:
        await user.press("h")
        assert "never been compacted" in user.screen


async def test_the_agents_own_compaction_is_checked_and_repaired(workspace, home):
    session = shop_session(home).compacted(SUMMARY).turn("Carry on with refunds")
    async with running(workspace, session.path) as user:
        await user.press("h")
        assert "the agent's auto compaction" in user.screen and "Never touch the public API" in user.screen
        await user.press("enter")
        assert SUMMARY in user.screen and "~   1 you" in user.screen
        await user.press("3")
        assert "No hook gave anything back" in user.screen
        await user.press("2", "b")
        assert "Review · repair draft" in user.screen
        await user.press("a")
    text = context_text(workspace, session)
    assert SUMMARY in text and "Never touch the public API" in text and "Carry on with refunds" in text
    assert "LEDGER_700" not in text


async def test_an_undo_that_would_overflow_offers_a_trimmed_draft(workspace, home):
    workspace.config.window = 70_000
    session = shop_session(home).compacted(SUMMARY).turn("Carry on with refunds")
    async with running(workspace, session.path) as user:
        await user.press("h", "u", "enter")
        assert "past the auto-compact line" in user.screen
        await user.press("enter")
        assert "<   5 Bash" in user.screen
        await user.press("a")
        assert "Rolled back" in user.screen
    text = context_text(workspace, session)
    assert SUMMARY not in text and "Now run the tests" in text and "Carry on with refunds" in text

import pytest

from storage.actions.audit import REACH, findings_of
from storage.actions.load import open_session
from tests.support.claude_session import ClaudeSession, shop_session
from tests.support.cli import run


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_kept_prompt_is_not_lost_by_our_own_accept(workspace, home, turns):
    accepted = run("compact", shop_session(home).turn("最后更新文档").turn("yes").id, "--keep-turns", turns, "--accept")
    session = open_session(workspace, accepted["session"])
    assert findings_of(workspace, session, session.conversation, session.compaction(1)) == accepted["findings"] == []


def test_only_the_latest_compaction_answers_for_the_whole_session(home):
    quoted = "Paint the harbour ledger in seventeen colours"
    session = ClaudeSession(home).turn("Hello").turn("Never touch the public API.").turn(quoted)
    for number in range(REACH):
        session.turn(f"ok {number}")
    for _ in range(3):
        session.compacted(f'The user said: "{quoted}"').turn("Go on")
    kinds = [[finding["kind"] for finding in report["findings"]] for report in run("audit", session.id)]
    assert kinds == [["rule"], [], ["rule"]]

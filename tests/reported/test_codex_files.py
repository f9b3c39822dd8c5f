"""What people have reported about Codex's compactions and rollouts."""

import json

import pytest

from tests.support.cli import context, edit, invoke, run, sent
from tests.support.codex_session import ENVIRONMENT, CodexSession, user

REQUEST = "Move the refunds to cents, and never round."
LOG = "\n".join(f"line {number} of the build log" for number in range(300))


def working():
    return CodexSession().turn("Say hello.").prompt(REQUEST).run("make", LOG).reply("Half of it is moved.")


@pytest.mark.parametrize("kept", [[], [user("Say hello.")]])
def test_a_compaction_that_lost_the_task_is_reported_and_can_be_undone(home, kept):
    """https://github.com/openai/codex/issues/36642 and https://github.com/openai/codex/issues/31822"""
    session = working()
    old = context(session.write(home / ".codex"))
    session.add("compacted", {"message": "", "replacement_history": [*kept, user(ENVIRONMENT)]}).write(home / ".codex")
    assert "kept neither a summary nor your request in #3" in invoke("show", session.id).stderr
    (audit,) = run("audit", session.id)
    assert any(REQUEST in finding["text"] for finding in audit["findings"])
    assert context(run("rollback", session.id, "--compaction", 1)["session"]) == old


def test_a_summary_can_be_seen_steered_edited_and_exported_before_it_is_written(home):
    """https://github.com/openai/codex/issues/21468"""
    path = working().write(home / ".codex")
    draft = run("compact", path, "--focus", "the ledger")
    assert all(text in json.dumps(draft["messages"]) for text in ("the ledger", REQUEST))
    draft = edit(draft, 9, "- Move the invoices too.")
    assert "Move the invoices too." in invoke("diff", draft["draft"]).stdout
    assert list((home / ".codex").rglob("*.jsonl")) == [path]
    accepted = run("accept", draft["draft"])["session"]
    assert context(accepted) == draft["messages"]
    assert "Move the invoices too." in invoke("export", accepted, "--format", "markdown").stdout


def test_a_transcript_outlives_our_accept_and_the_agents_rewriting_or_removing_it(home):
    """https://github.com/openai/codex/issues/44363 and https://github.com/anthropics/claude-code/issues/63187"""
    session = working()
    path, whole = session.write(home / ".codex"), session.data
    accepted = run("compact", path, "--accept")["session"]
    assert path.read_bytes() == whole
    path.unlink()
    run("restore", session.id)
    assert path.read_bytes() == whole

    CodexSession(id=session.id).compact(summary="Some work was done.").write(home / ".codex")
    run("sync")
    assert "build log" not in sent(path)
    assert "line 299 of the build log" in run("show", accepted, "--message", 4)["text"]
    path.unlink()
    run("restore", session.id, "--version", 1)
    assert path.read_bytes() == whole

"""Public requests to preview, edit and undo a compaction, and reports of sessions that were stuck or lost."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from tests.support.claude_session import shop_session
from tests.support.cli import context, edit, invoke, refusal, run, sent


@pytest.fixture
def shop(home):
    return shop_session(home)


def test_the_agents_compaction_can_be_undone_and_the_later_turns_are_accounted_for(shop):
    """https://github.com/anomalyco/opencode/issues/32368"""
    shop.compacted("A thin summary.").turn("A later turn")
    source, compacted = shop.path.read_bytes(), context(shop.path)
    assert "--compaction N" in refusal("rollback", shop.id)
    assert "no compaction 2" in refusal("rollback", shop.id, "--compaction", 2)
    undone = run("rollback", shop.id, "--compaction", 1)
    assert undone["notices"] == ["Carried over: 2 messages made since."]
    assert re.search("LEDGER_1499.*A later turn", sent(undone["path"]))
    assert "A thin summary." not in sent(undone["path"])
    assert "already rolled back" in refusal("rollback", shop.id, "--compaction", 1)
    assert context(run("redo", shop.id)["path"]) == compacted
    assert list(shop.path.parent.iterdir()) == [shop.path]
    assert shop.path.read_bytes() == source


def test_a_corrected_summary_is_what_the_model_gets(shop):
    """https://github.com/can1357/oh-my-pi/issues/8281"""
    shop.compacted("They approved a force push.").turn("A later turn")
    draft = edit(run("repair", shop.id), 1, "Nothing was approved.")
    accepted = run("accept", draft["draft"])
    assert context(accepted["path"]) == draft["messages"]
    assert "Nothing was approved." in sent(accepted["path"])
    assert "A later turn" in sent(accepted["path"])
    assert "force push" not in sent(accepted["path"])
    assert run("rollback", shop.id)["session"] == shop.id


def test_accepting_writes_the_previewed_text_and_never_summarises_again(shop, monkeypatch):
    """https://github.com/dcdpr/jp/pull/929"""
    draft = run("compact", shop.id)
    monkeypatch.setattr("storage.actions.drafting.compact", lambda *_: pytest.fail("It was summarised twice."))
    assert context(run("accept", draft["draft"])["path"]) == draft["messages"]


def test_history_before_two_compactions_can_be_read_and_both_are_marked(shop):
    """https://github.com/anthropics/claude-code/issues/82914"""
    shop.compacted("One.").turn("Between").compacted("Two.", "manual").turn("After")
    log = run("log", shop.id)
    assert [(event["compaction"], event["kind"]) for event in log] == [(1, "auto"), (2, "manual")]
    first, second = (int(event["text"].rpartition("after #")[2]) for event in log)
    messages = [run("show", shop.id, "--message", number) for number in (1, first + 1, first + 2, second + 1)]
    assert messages[0]["typed"].startswith("Fix the rounding")
    assert [message["text"] for message in messages[1:]] == ["One.", "Between", "Two."]
    assert [message["in_context"] for message in messages] == [False, False, False, True]


def test_a_context_past_the_window_still_compacts(shop):
    """https://github.com/anthropics/claude-code/issues/23047
    https://github.com/anthropics/claude-code/issues/14274
    """
    shop.run("cat build.log", "\n".join(f"step {n} took {n * 7 % 1000} ms" for n in range(25_000))).reply("Long.")
    assert run("show", shop.path)["tokens"] > 200_000
    accepted = run("compact", shop.path, "--accept")
    assert run("show", accepted["session"])["tokens"] < 60_000
    assert "Never touch the public API." in sent(accepted["path"])


def test_a_running_client_is_told_to_resume_and_a_preview_that_it_overtook_is_refused(home, shop):
    """https://github.com/morphllm/morph-claude-code-plugin/pull/9"""
    claims = home / ".claude" / "sessions"
    claims.mkdir()
    (claims / "1.json").write_text(json.dumps({"pid": os.getpid(), "sessionId": shop.id}))
    draft = run("compact", shop.id)["draft"]
    source = shop.turn("Typed during the preview").path.read_bytes()
    assert "stale" in refusal("accept", draft)
    assert list(shop.path.parent.iterdir()) == [shop.path]
    result = invoke("accept", draft, "--refresh")
    assert f"/resume {run('log', shop.id)[0]['session']}" in result.stdout
    assert "still running on the old session" in result.stderr
    assert shop.path.read_bytes() == source


def test_a_session_outlives_the_agents_clean_up(home, shop):
    """https://github.com/anthropics/claude-code/issues/62476
    https://github.com/anthropics/claude-code/issues/85466
    """
    assert "Agents delete old sessions" in invoke("sync").stderr
    source, accepted = shop.path.read_bytes(), run("compact", shop.id, "--accept")
    shutil.rmtree(home / ".claude")
    assert "LEDGER_1499" in run("show", accepted["session"], "--message", 5)["text"]
    assert Path(run("rollback", accepted["session"])["path"]).read_bytes() == source

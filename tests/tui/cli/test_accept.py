import json
import os
import stat
from pathlib import Path

import pytest

from tests.support.claude_session import ClaudeSession, shop_session
from tests.support.cli import context, edit, go_on, invoke, refusal, run, sent


@pytest.fixture
def shop(home):
    return shop_session(home)


def test_it_writes_exactly_the_preview_beside_an_untouched_source(shop):
    source = shop.path.read_bytes()
    draft = edit(run("compact", shop.path), 4, "We chose [bold]Decimal[/] \x1b[0m 而不是浮点数.")
    accepted = run("accept", draft["draft"])
    path = Path(accepted["path"])
    assert context(path) == draft["messages"]
    assert "[bold]Decimal[/] \x1b[0m 而不是浮点数." in context(path)[0]["content"][0]["text"]
    assert set(shop.path.parent.iterdir()) == {shop.path, path}
    assert accepted["resume"].endswith(f"claude --resume {accepted['session']}")
    assert shop.path.read_bytes() == source
    assert os.name == "nt" or stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda shop: shop.turn("Use half-even after all"), "the conversation has moved on"),
        (lambda shop: (shop.cwd / "src/cart.py").write_text("half-even after all"), "src/cart.py has changed"),
        (lambda shop: run("pin", shop.path, "--note", "half-even after all"), "pins or drops have changed"),
    ],
)
def test_a_stale_draft_writes_nothing_and_a_refresh_keeps_its_edits(shop, change, reason):
    draft = edit(run("compact", shop.path), 4, "My own decision.")
    change(shop)
    line = refusal("accept", draft["draft"])
    assert reason in line
    assert "--refresh" in line
    assert list(shop.path.parent.iterdir()) == [shop.path]
    written = sent(run("accept", draft["draft"], "--refresh")["path"])
    assert "My own decision." in written
    assert "half-even after all" in written


def test_bookkeeping_and_files_that_are_not_attached_leave_a_draft_fresh(shop):
    draft = run("compact", shop.path)
    shop.raw({"type": "custom-title", "customTitle": "Renamed", "sessionId": shop.id}).raw({"type": "mode"})
    (shop.cwd / "other.py").write_text("new")
    (shop.cwd / "src/cart.py").touch()
    accepted = run("accept", draft["draft"])
    assert context(accepted["path"]) == draft["messages"]
    assert run("show", accepted["session"])["title"] == "Renamed"


def test_a_draft_can_be_accepted_again_only_once_the_line_is_back_where_it_was(home, shop):
    draft = run("compact", shop.path, "--accept")
    assert "already accepted" in refusal("accept", draft["draft"])
    run("rollback", shop.id)
    run("redo", shop.id)
    assert "already accepted" in refusal("accept", draft["draft"])
    run("rollback", shop.id)
    go_on(home, run("accept", draft["draft"])).turn("A turn that must not be left behind")
    run("rollback", shop.id)
    assert "already accepted" in refusal("accept", draft["draft"])


def test_compacting_a_session_that_the_line_has_left_says_so(shop):
    first = run("compact", shop.path, "--accept")
    second = run("accept", run("compact", shop.path)["draft"])
    assert f"already moved on to {first['session']}" in second["notices"][0]


def test_a_running_client_gets_the_switch_first_and_its_later_turns_are_flagged(home, shop):
    claims = home / ".claude" / "sessions"
    claims.mkdir()
    (claims / "1.json").write_text(json.dumps({"pid": os.getpid(), "sessionId": shop.id}))
    printed = invoke("accept", run("compact", shop.path)["draft"]).stdout
    assert printed.index("/resume ") < printed.index("claude --resume")
    new = run("log", shop.id)[0]["session"]
    shop.raw({"type": "mode"})
    assert run("show", new)["notices"] == []
    shop.turn("Typed into the old session")
    for command in ("show", "compact"):
        assert f"The earlier session {shop.id} gained 2 messages afterwards." in run(command, new)["notices"]
    assert "this one gained 2 messages" in run("show", shop.id)["notices"][0]


def test_a_draft_outlives_the_agents_clean_up(shop):
    draft = run("compact", shop.path)
    shop.path.unlink()
    shop.path.parent.rmdir()
    assert context(run("accept", draft["draft"])["path"]) == draft["messages"]


def test_a_context_that_the_api_would_refuse_is_not_written(home):
    session = ClaudeSession(home).turn("Hello")
    run("drop", session.path, "1-2")
    assert "not valid" in refusal("accept", run("trim", session.path)["draft"])
    assert list(session.path.parent.iterdir()) == [session.path]


def test_an_empty_name_is_no_draft(home):
    run("compact", shop_session(home).id)
    assert "no draft" in refusal("accept", "")


def test_arguments_that_are_not_unicode_do_not_crash(home):
    session = shop_session(home)
    assert "cents \ufffd" in str(run("compact", session.id, "--focus", "cents \udcff")["messages"])


def test_the_log_tells_a_trim_and_a_repair_from_a_compaction(home):
    accepted = {"session": shop_session(home).id}
    for command in ("trim", "compact", "repair"):
        accepted = run(command, accepted["session"], "--accept")
        go_on(home, accepted).turn("Go on")
    log = run("log", accepted["session"])
    assert [event["text"].partition(" →")[0] for event in log] == ["trim", "accept", "repair of compaction 2"]
    assert {event["kind"] for event in log} == {"accept"}

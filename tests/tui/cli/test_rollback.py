import json
import os
import re
from pathlib import Path

import pytest

from tests.support.claude_session import ClaudeSession, shop_session
from tests.support.cli import context, go_on, number_of, refusal, run, sent


@pytest.fixture
def shop(home):
    return shop_session(home)


@pytest.fixture
def accepted(shop):
    return run("compact", shop.path, "--accept")


def full_session(home):
    """The agent compacted it at a full window, and it went on."""
    session = ClaudeSession(home).turn("Index the archive. Never delete a record.")
    for part in range(12):
        session.run(f"cat part{part}", "\n".join(f"record {part}-{n} is filed" for n in range(1_700)))
    return session.reply("Read.").compacted("They index an archive.").turn("Now count them", "20,400.")


def test_with_no_turns_since_it_withdraws_our_file_and_redo_puts_it_back(shop, accepted):
    path = Path(accepted["path"])
    written = path.read_bytes()
    for _ in range(2):
        assert run("rollback", accepted["session"])["path"] == str(shop.path)
        assert list(shop.path.parent.iterdir()) == [shop.path]
        assert "no accept to roll back" in refusal("rollback", shop.id)
        assert run("redo", shop.id)["session"] == accepted["session"]
        assert path.read_bytes() == written
        assert "no rollback to redo" in refusal("redo", shop.id)
    assert [event["kind"] for event in run("log", shop.id)] == ["accept", "rollback", "redo", "rollback", "redo"]


@pytest.mark.parametrize(
    ("claim", "stays"),
    [({"pid": os.getpid()}, True), ("torn {", True), ({"pid": 2**22 + 1}, os.name == "nt")],
)
def test_our_file_stays_while_a_client_may_have_it(home, shop, accepted, claim, stays):
    path = home / ".claude" / "sessions" / f"{os.getpid()}.json"
    path.parent.mkdir()
    path.write_text(claim if isinstance(claim, str) else json.dumps({**claim, "sessionId": accepted["session"]}))
    assert run("rollback", shop.id)["session"] == shop.id
    assert Path(accepted["path"]).exists() == stays


@pytest.mark.parametrize(
    "change", [lambda data: data + b'{"type":"mode"}\n', lambda data: data.replace(b"cli", b"ide")]
)
def test_our_file_stays_once_anything_has_written_to_it(shop, accepted, change):
    path = Path(accepted["path"])
    path.write_bytes(changed := change(path.read_bytes()))
    outcome = run("rollback", shop.id)
    assert (outcome["session"], path.read_bytes()) == (shop.id, changed)
    assert "so it stays" in outcome["notices"][0]


def test_later_turns_are_carried_both_ways_and_keep_their_numbers(home, shop, accepted):
    go_on(home, accepted).turn("First later turn")
    used, number = Path(accepted["path"]).read_bytes(), number_of(accepted["path"], "First later turn")
    back = run("rollback", shop.id)
    assert back["notices"] == ["Carried over: 2 messages made since."]
    assert re.search("LEDGER_1499.*First later turn", sent(back["path"]))
    assert "conversation-summary" not in sent(back["path"])
    go_on(home, back).turn("Second later turn")
    again = run("redo", shop.id)
    assert re.search("conversation-summary.*First later turn.*Second later turn", sent(again["path"]))
    assert "LEDGER_700" not in sent(again["path"])
    assert number_of(again["path"], "First later turn") == number
    assert Path(accepted["path"]).read_bytes() == used


def test_without_carrying_it_says_where_the_turns_are(home, shop, accepted):
    go_on(home, accepted).turn("A later turn")
    back = run("rollback", shop.id, "--no-carry")
    assert back["session"] == shop.id
    assert back["notices"][0] == f"Left in {accepted['session']}: 2 messages made since."
    assert "A later turn" in sent(run("redo", shop.id)["path"])


def test_turns_on_both_sides_of_an_accept_survive_its_rollback(home, shop, accepted):
    shop.turn("Typed into the old session")
    go_on(home, accepted).turn("Typed into the new session")
    back = run("rollback", accepted["session"])
    assert re.search("Typed into the old session.*Typed into the new session", sent(back["path"]))
    assert run("show", back["session"])["notices"] == []


def test_a_redo_that_carries_turns_is_a_compaction_that_can_be_repaired_and_undone(shop, accepted):
    run("rollback", shop.id)
    shop.turn("A later turn")
    again = run("redo", shop.id)
    assert [event["compaction"] for event in run("log", again["session"])] == [None, None, 1]
    assert "A later turn" in json.dumps(run("repair", again["session"])["messages"])
    assert run("rollback", again["session"], "--compaction", 1)["session"] == shop.id


def test_undoing_an_early_accept_undoes_and_withdraws_the_later_ones(shop, accepted):
    second = run("compact", accepted["session"], "--template", "brief", "--accept")
    assert run("rollback", shop.id, "--compaction", 1)["session"] == shop.id
    assert list(shop.path.parent.iterdir()) == [shop.path]
    assert "no accept to roll back" in refusal("rollback", shop.id)
    assert run("redo", shop.id)["session"] == second["session"]


@pytest.mark.parametrize("carry", [True, False])
def test_past_the_auto_compact_line_it_writes_nothing_and_offers_a_draft_that_fits(home, carry):
    session = full_session(home)
    line = refusal("rollback", session.id, "--compaction", 1, *["--no-carry"] * (not carry))
    assert list(session.path.parent.iterdir()) == [session.path]
    trimmed = run("accept", re.search(r"ninefold accept (\w+)", line)[1])
    shown = run("show", trimmed["session"])
    assert shown["tokens"] < shown["auto_compact"]
    assert "Never delete a record." in sent(trimmed["path"])
    assert ("Now count them" in sent(trimmed["path"])) == carry
    assert run("redo", session.id)["session"] == session.id


def test_force_writes_it_whole(home):
    whole = run("rollback", full_session(home).id, "--compaction", 1, "--force")
    assert all(f"record {part}-850 " in sent(whole["path"]) for part in range(12))


def test_with_no_turns_since_even_an_overfull_context_comes_back(home):
    session = full_session(home)
    whole = run("rollback", session.id, "--compaction", 1, "--force")
    run("compact", whole["session"], "--accept")
    assert run("rollback", session.id)["session"] == whole["session"]


@pytest.mark.parametrize("ruin", [lambda data: b"", lambda data: data[:900], lambda data: b"\0" * len(data)])
def test_an_earlier_session_that_was_ruined_comes_back_in_a_new_file(shop, accepted, ruin):
    shop.path.write_bytes(ruined := ruin(shop.path.read_bytes()))
    back = run("rollback", accepted["session"])
    assert sent(back["path"]).count("LEDGER_1499") == 1
    assert shop.path.read_bytes() == ruined
    assert run("redo", back["session"])["session"] == accepted["session"]


def test_after_a_wide_undo_is_redone_a_rollback_takes_only_the_latest_accept(shop, accepted):
    run("compact", accepted["session"], "--template", "brief", "--accept")
    run("rollback", shop.id, "--compaction", 1)
    run("redo", shop.id)
    assert run("rollback", shop.id)["session"] == accepted["session"]
    assert run("rollback", shop.id)["session"] == shop.id


def test_the_log_follows_the_line_whatever_the_agents_clock_says_and_marks_what_is_undone(home, shop, accepted):
    go_on(home, accepted).turn("One").compacted("First.").turn("Two").compacted("Second.").turn("Three")
    run("rollback", shop.id, "--compaction", 2)
    log = [(event["compaction"], event["kind"], event["undone"]) for event in run("log", shop.id)]
    assert log == [(1, "accept", False), (2, "auto", True), (3, "auto", True), (None, "rollback", False)]
    assert "already rolled back" in refusal("rollback", shop.id, "--compaction", 3)
    run("redo", shop.id)
    assert [event["undone"] for event in run("log", shop.id)] == [False, False, False, True, False]


@pytest.mark.parametrize("native", [True, False])
def test_a_history_that_starts_with_a_reply_comes_back_behind_a_note(home, native):
    session = ClaudeSession(home).reply("Halfway through a reply.").turn("Go on")
    later = session.compacted("Thin.") if native else go_on(home, run("compact", session.path, "--accept"))
    later.turn("A later turn")
    back = run("rollback", session.path, "--compaction", 1)["path"]
    assert context(back)[0]["role"] == "user"
    assert re.search("Halfway through a reply.*A later turn", sent(back))


def test_repairing_an_early_compaction_shortens_the_turns_since_until_they_fit(home):
    session = ClaudeSession(home).turn("Hello").compacted("The first summary.", "manual")
    for part in range(12):
        session.run(f"cat part{part}", "\n".join(f"record {part}-{n} is filed" for n in range(1_700)))
    assert "past the auto-compact line" in run("compact", session.turn("Count them").id, "--up-to", 1)["notices"][-1]
    session.compacted("The second summary.").turn("Go on")
    repaired = run("repair", session.id, "--compaction", 1, "--accept")
    shown = run("show", repaired["session"])
    assert "shortened" in repaired["notices"][0]
    assert shown["tokens"] < shown["auto_compact"]
    assert re.search("The first summary.*record 11-850 .*Count them.*Go on", sent(repaired["path"]))

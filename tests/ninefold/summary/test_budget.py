"""Who gets the space, and what the user is told of each cut."""

import pytest

from tests.support.claude_session import ClaudeSession
from tests.support.cli import run
from tests.support.summaries import findings, texts

TOPICS = ["invoices", "shipping", "coupons", "refunds", "search", "reviews", "wishlist", "taxes"]


def request(number):
    return f"Rework step {number} of the {TOPICS[number % 8]} flow so that it records who changed it."


def long_session(home, turns=24):
    session = ClaudeSession(home)
    for number in range(turns):
        topic = TOPICS[number % 8]
        note = f"The {topic} table keeps {number + 3} columns of history, and its audit trigger fires on each write."
        session.user(request(number)).call("Bash", {"command": "ls"}, say=note)
        session.edit(f"{topic}/step_{number}.py", "pass", f"def record_step_{number}(actor_id): ...")
        session.reply(f"Step {number} now records its actor. " + "It was checked against the fixtures. " * 3)
    return session.user("Now run everything").run("pytest", "FAILED test_audit.py::test_actor - KeyError", True)


@pytest.mark.parametrize(("budget", "reached"), [(300, 0), (820, 2), (1_020, 3), (3_000, 4)])
def test_a_set_budget_holds_and_is_spent_in_order(home, budget, reached):
    draft = run("compact", long_session(home).path, "--budget", budget)
    written = texts(draft)
    assert draft["after"]["tokens"] <= budget
    present = [
        all(request(number) in written["All user instructions"] for number in range(24)),
        "KeyError" in written["Current state"],
        all(f"step_{number}.py" in written["File changes"] for number in range(24)),
        "Earlier, the agent answered" in written["Current state"],
    ]
    assert present == [True] * reached + [False] * (4 - reached)


def test_a_set_budget_replaces_the_oldest_messages_and_reports_each(home):
    draft = run("compact", long_session(home).path, "--budget", 400)
    record = texts(draft)["All user instructions"]
    gone = [number for number in range(24) if request(number) not in record]
    assert record.startswith("#1 [left out to fit the budget")
    assert gone == list(range(len(findings(draft, "shortened")))) != []
    assert texts(draft)["File changes"] == "Cut."


def test_the_default_budget_grows_for_the_users_words(home):
    session = ClaudeSession(home)
    for number in range(150):
        session.turn(request(number))
    draft = run("compact", session.path)
    assert all(request(number) in texts(draft)["All user instructions"] for number in range(150))
    assert any("The budget grew" in notice for notice in draft["notices"])


def test_a_paste_is_shortened_before_the_budget_grows(home):
    paste = "Why does this crash?\n" + "".join(f"worker {n} lost its lease\n" for n in range(2_000)) + "That is all."
    draft = run("compact", ClaudeSession(home).turn(paste).path)
    record = texts(draft)["All user instructions"]
    assert record.startswith("#1\n> Why does this crash?")
    assert record.endswith("That is all.")
    assert draft["after"]["tokens"] <= 2_000
    assert len(findings(draft, "shortened")) == 1


def test_the_focus_decides_what_gets_the_room(home):
    path = long_session(home).path
    for wanted, other in (("coupons", "shipping"), ("shipping", "coupons")):
        state = texts(run("compact", path, "--budget", 1_800, "--focus", f"keep the {wanted} details"))["Current state"]
        assert state.count(f"The {wanted} table keeps") == 3
        assert f"The {other} table keeps" not in state

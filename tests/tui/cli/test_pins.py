"""A pin is carried by every kind of draft, and can always be taken off."""

import json

import pytest

from tests.support.claude_session import shop_session
from tests.support.cli import go_on, invoke, number_of, refusal, run, sent


@pytest.fixture
def shop(home):
    return shop_session(home)


@pytest.mark.parametrize("command", ["repair", "trim"])
@pytest.mark.parametrize("native", [True, False])
def test_a_summary_that_stays_gains_the_pins_that_it_lacks_once(home, shop, command, native):
    agent = shop.compacted("A shop.") if native else go_on(home, run("compact", shop.id, "--accept"))
    agent.turn("Still in the context")
    run("pin", agent.id, number_of(agent.id, "LEDGER_700"), number_of(agent.id, "Still in"), "--note", "On Mondays.")
    for _ in range(2):
        accepted = run(command, agent.id, "--accept")
        assert "pin" not in [finding["kind"] for finding in accepted["findings"]]
        written = sent(accepted["path"])
        assert [written.count(text) for text in ("LEDGER_700 ", "Still in", "On Mondays.")] == [1, 1, 1]
        agent = go_on(home, accepted).turn("Go on")


def test_a_trim_without_a_summary_says_that_it_cannot_carry_a_note(shop):
    run("pin", shop.id, 1, "--note", "On Mondays.")
    assert any("no summary to carry 1 pin" in notice for notice in run("trim", shop.id)["notices"])


@pytest.mark.parametrize(("words", "head"), [("Left behind", "from the user"), ("Noted it", "the agent's text")])
def test_a_pin_whose_message_was_left_behind_cites_nothing_and_can_be_removed(home, shop, words, head):
    accepted = run("compact", shop.id, "--accept")
    number = number_of(go_on(home, accepted).turn("Left behind", "Noted it").id, words)
    run("pin", accepted["session"], number)
    go_on(home, run("rollback", shop.id, "--no-carry")).turn("One").turn("Two").turn("Three")
    draft = run("compact", shop.id)
    constraints = draft["sections"][6]["text"]
    assert f"{head}:\n> {words}" in constraints and f"#{number} Pinned" not in constraints
    run("accept", draft["draft"])
    assert f"was #{number}  {words}" in invoke("pin", shop.id).stdout
    assert run("pin", shop.id, "--remove", number) == []
    assert words not in json.dumps(run("compact", shop.id))


def test_removing_what_is_not_pinned_is_refused(shop):
    pins = run("pin", shop.id, 1, "--note", "On Mondays.")
    assert "Nothing is pinned at #3-4" in refusal("pin", shop.id, "--remove", 1, "3-4")
    assert "No pinned note" in refusal("pin", shop.id, "--remove", "--note", "On Fridays.")
    assert run("pin", shop.id) == pins
    assert run("pin", shop.id, "--remove", "1-99", "--note", "On Mondays.") == []

"""A drop takes a message out of earlier summaries and attachments, and takes nothing else."""

import json

import pytest

from tests.support.claude_session import shop_session
from tests.support.cli import edit, go_on, number_of, run, sent
from tests.support.summaries import findings, texts

DETAILS = "Here are the staging details for you.\nThe admin phrase is purple monkey dishwasher and never share it."


@pytest.fixture
def shop(home):
    return shop_session(home)


def accepted(home, session):
    return go_on(home, run("compact", session.path, "--accept")).turn("Go on").path


def all_that_follows(path):
    reports = [run("trim", path), run("repair", path), run("compact", path), run("audit", path)]
    return json.dumps(reports, ensure_ascii=False)


@pytest.mark.parametrize(
    ("typed", "told", "secret"),
    [
        (DETAILS, 'The user said "The admin phrase is purple monkey dishwasher and never share it."', "monkey"),
        (DETAILS, "They noted that the admin phrase is purple monkey dishwasher.", "monkey"),
        ("pw: Zq81x", '- "pw: Zq81x"', "Zq81x"),
        ("it's rex", '- "it\'s rex"', "rex"),
        ("Log in with hunter2xyz please", "The password (hunter2xyz) was given.", "hunter2"),
        ("数据库的密码是紫色猴子洗碗机。", "用户说：“密码是紫色猴子洗碗机”", "猴子"),
    ],
)
def test_a_dropped_message_leaves_the_agents_summary_however_it_is_quoted(shop, typed, told, secret):
    number = number_of(shop.turn(typed, f"Noted: {typed}").path, secret)
    shop.compacted(f"Summary:\nThey fixed the rounding.\n{told}\nThe tests pass.").turn("Go on")
    run("drop", shop.path, number, number + 1)
    assert secret not in all_that_follows(shop.path)
    assert "They fixed the rounding.\nThe tests pass." in texts(run("repair", shop.path))["Summary"]


def test_a_dropped_call_leaves_unless_another_call_says_the_same(shop):
    shop.user("Ship it").run("./deploy --token TOKEN12345").run("npm run build:production").reply("Shipped.")
    shop.run("npm run build:production")
    number = number_of(shop.path, "TOKEN12345")
    shop.compacted("- Ran `./deploy --token TOKEN12345`\n- Ran `npm run build:production`").turn("Go on")
    run("drop", shop.path, number, number + 1)
    assert "TOKEN12345" not in all_that_follows(shop.path)
    assert texts(run("repair", shop.path))["Summary"] == "- Ran `npm run build:production`"


def test_a_number_in_the_agents_summary_is_no_citation(shop):
    summary = '6. All user messages:\n   - "Never touch the public API."\n   - "Look at PR #5 next"\n#5 is merged.'
    run("drop", shop.compacted(summary).turn("Go on").path, 5)
    assert texts(run("repair", shop.path))["Summary"] == summary


def test_a_number_in_the_users_words_or_edits_is_no_citation(home, shop):
    typed = ["[Image #1] make the header look like this", "Close issue #1 when the tests pass"]
    edit(run("compact", shop.turn(typed[0]).turn(typed[1]).path), 4, "#1 is the issue to read.")
    path = accepted(home, shop)
    run("drop", path, 1)
    trim = run("trim", path)
    assert all(text in json.dumps(trim["messages"]) for text in [*typed, "#1 is the issue to read."])
    assert "public API" not in json.dumps(trim)
    assert any("What dropped messages said is taken out" in notice for notice in trim["notices"])


def test_an_attached_file_goes_with_the_last_call_that_touched_it(home, shop):
    shop.user("See the notes").read("notes.txt", "a\nZEBRA\n").read("notes.txt", "a\nZEBRA\n").reply("Seen.")
    number, path = number_of(shop.path, "ZEBRA"), accepted(home, shop)
    run("drop", path, number)
    assert "ZEBRA" in json.dumps(run("trim", path))
    run("drop", path, number + 1)
    assert "ZEBRA" not in all_that_follows(path)
    assert 'file name=\\"src/cart.py' in json.dumps(run("trim", path))


@pytest.mark.parametrize("again", ["Always round half to even in the ledger", "Always round half to even"])
def test_words_that_are_typed_again_stay(home, shop, again):
    first = "Always round half to even in the ledger"
    number = number_of(shop.turn(first).turn(again).path, first)
    path = accepted(home, shop)
    run("drop", path, number)
    for command in ("trim", "repair", "compact"):
        written = json.dumps(run(command, path)["messages"])
        assert (f"#{number + 2} {again}" in written, f"#{number} " in written) == (True, False)


def test_no_finding_repeats_a_scrap_of_a_dropped_message(shop):
    number = number_of(shop.turn(DETAILS).path, "monkey")
    run("drop", shop.compacted('The user said: "purple monkey"').turn("Go on").path, number)
    assert "monkey" not in json.dumps([findings(run("repair", shop.path)), run("audit", shop.path)])


def test_a_summary_that_a_drop_empties_can_still_be_trimmed(shop):
    number = number_of(shop.turn(DETAILS).path, "monkey")
    run("drop", shop.compacted(DETAILS).turn("Go on").path, number)
    assert "monkey" not in sent(run("accept", run("trim", shop.path)["draft"])["path"])


def test_dropping_a_printout_of_our_summary_spares_the_users_words_in_it(home, shop):
    first = run("compact", shop.path, "--accept")
    record = texts(first)["All user instructions"]
    agent = go_on(home, first).user("Show it").run("cat summary.md", f"PRINTOUT\n{record}").reply("There.")
    run("drop", agent.path, number_of(agent.path, "PRINTOUT"))
    assert record in texts(run("repair", agent.path))["Summary"]

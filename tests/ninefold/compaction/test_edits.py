"""What the user writes in a section comes back exactly, and what they delete stays deleted."""

import json
import random

import pytest

from tests.support.claude_session import shop_session
from tests.support.cli import edit, go_on, run
from tests.support.summaries import findings, texts

PIECES = [
    "```\nmake build\n```",
    "```python\ndef total():\n\n    return 0\n```",
    "```",
    "| a | b |\n|---|---|\n| 1 | 2 |",
    "|---|---|",
    "---",
    "",
    "",
    "Then:",
    "Then:",
    "- see issue #2",
    "#2 is the pull request to look at",
    "- #1 The user began with something else",
    "    indented",
    "\ttabbed  twice ",
    "> quoted\n>",
    "## A heading",
    "1. first\n   - nested",
    "不要改接口",
]


@pytest.fixture
def shop(home):
    return shop_session(home)


def section(draft, number):
    return draft["sections"][number - 1]["text"]


def later(home, draft, prompt="Go on with the refunds"):
    return go_on(home, run("accept", draft["draft"])).turn(prompt).path


@pytest.mark.parametrize("seed", range(8))
def test_any_text_in_a_section_comes_back_exactly(home, shop, seed):
    chance = random.Random(seed)
    draft, written = run("compact", shop.path), {}
    for number in range(1, 10):
        text = written[number] = "\n".join([*chance.choices(PIECES, k=chance.randint(1, 12)), f"End of {number}."])
        old = section(draft, number)
        draft = edit(draft, number, chance.choice([text, f"{old}\n\n{text}", f"{text}\n{old}"]))
    run("drop", shop.path, 2)
    draft = run("compact", shop.path)
    for round in range(3):
        session = later(home, draft, f"Step {round} of the refunds")
        brief, draft = run("compact", session, "--template", "brief"), run("compact", session)
        for number, text in written.items():
            assert section(draft, number).count(text) == 1
            assert "\n".join(texts(brief).values()).count(text) == 1
        # Another edit of the same section leaves it whole.
        for number in chance.sample(sorted(written), 4):
            draft = edit(draft, number, f"{section(draft, number)}\nRound {round}.")


def test_brief_shares_deletions_and_additions_with_every_section_it_stands_for(home, shop):
    draft = run("compact", shop.turn("Never use the word PURPLE.").turn("Next do the docs page").turn("And more").path)
    draft = edit(draft, 7, "\n".join([section(draft, 7).split("\n")[0], "- Do not push to main.", "- No tabs."]))
    session = later(home, draft)
    brief = run("compact", session, "--template", "brief")
    decisions = texts(brief)["Key decisions"]
    assert "PURPLE" not in decisions
    assert "- Do not push to main.\n- No tabs." in decisions

    kept = [line for line in decisions.split("\n") if "No tabs" not in line and "public API" not in line]
    edit(brief, 3, "\n".join([*kept, "- From the brief."]))
    nine = texts(run("compact", session))
    assert nine["Constraints"] == "- Do not push to main."
    assert nine["Decisions"] == "- From the brief."
    assert "Never touch the public API." in nine["All user instructions"]


def test_brief_reports_every_message_that_it_leaves_out(shop):
    asked = [f"Translate the {page} page into German" for page in ("error", "login", "basket", "help", "legal", "home")]
    for prompt in [*asked, "what does the ledger do?", "Add a footer to the receipt"]:
        shop.turn(prompt)
    brief = run("compact", shop.path, "--template", "brief")
    told = json.dumps([brief["sections"], findings(brief)])
    assert [prompt for prompt in [*asked, "what does the ledger do?"] if prompt not in told] == []


def test_a_reworded_status_is_marked_once_it_is_no_longer_the_status(home, shop):
    draft = run("compact", shop.path)
    draft = edit(draft, 1, section(draft, 1).replace("entry too”", "entry too” (under 1.2)"))
    assert section(run("compact", shop.path), 1) == section(draft, 1)
    goal = section(run("compact", later(home, draft, "Add refunds to the ledger")), 1)
    now, _, then = goal.partition("\nEdited by the user in an earlier summary, and possibly out of date:\n")
    assert now.endswith("latest request: “Add refunds to the ledger”")
    assert then == "- #13 The user's latest request: “Add a changelog entry too” (under 1.2)"


def test_a_deleted_request_does_not_return_under_another_label(home, shop):
    draft = run("compact", shop.path)
    draft = edit(draft, 1, section(draft, 1).split("\n")[0])
    assert "changelog" not in section(run("compact", later(home, draft, "Add refunds to the ledger")), 1)


def test_deleting_a_rule_spares_a_like_one_from_the_same_message(home, shop):
    draft = run("compact", shop.turn("Never use the port 8080 here. Never use the port 9090 here.").path)
    draft = edit(draft, 7, "\n".join(line for line in section(draft, 7).split("\n") if "8080" not in line))
    rules = section(run("compact", later(home, draft)), 7)
    assert ("8080" in rules, "9090" in rules) == (False, True)

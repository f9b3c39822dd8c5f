"""What the check finds in a hand-edited draft and in the agent's own summary, and what it leaves alone."""

import pytest

from tests.support.claude_session import ClaudeSession
from tests.support.cli import edit, run
from tests.support.summaries import findings, texts

FAITHFUL = {
    "rule": "The user does not want the public API touched, ever.",
    "instruction": "The user wants invoice totals exported as CSV with a header row.",
    "file": "Edited `billing/export.py`.",
    "error": "`test_header` fails in test_export.py with KeyError: currency.",
    "todo": "Pending: document the export format in the manual.",
    "question": "Asked whether amounts should include VAT.",
}


@pytest.fixture
def session(home):
    session = ClaudeSession(home).turn("Never touch the public API.").turn("what does the ledger module do?")
    session.user("Please export the invoice totals as CSV with a header row").edit("billing/export.py", "a", "b")
    session.call("TodoWrite", {"todos": [{"content": "Document the export format in the manual", "status": "pending"}]})
    session.run("pytest", "FAILED test_export.py::test_header - KeyError: currency", error=True)
    return session.reply("The writer quotes every field that holds a comma. Should amounts include VAT?")


def audited(session, *lines):
    return run("audit", session.compacted("\n".join(lines)).path)[0]["findings"]


def test_a_faithful_retelling_has_no_findings(session):
    closing = "If you need details, read the full transcript at: /home/me/.claude/projects/shop/1234.jsonl"
    quotes = 'The user said: "please export the invoice total as CSV", and "the writer quotes every field" now.'
    assert audited(session, *FAITHFUL.values(), quotes, closing) == []


@pytest.mark.parametrize("kind", FAITHFUL)
def test_each_loss_is_found_with_its_source(session, kind):
    (finding,) = audited(session, *(line for other, line in FAITHFUL.items() if other != kind))
    assert finding["kind"] == kind
    assert finding["message"] > 0


def test_a_rule_turned_round_is_lost(session):
    (finding,) = audited(session, *(FAITHFUL | {"rule": "The user wants the public API touched."}).values())
    assert finding["kind"] == "rule"


def test_a_to_do_that_is_told_as_done_is_lost(session):
    rest = [line for kind, line in FAITHFUL.items() if kind != "todo"]
    (finding,) = audited(session, "Documented the export format in the manual.", "7. Pending Tasks:", *rest)
    assert finding["kind"] == "todo"


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        ("made-up-message", 'The user approved: "yes, force push to main"'),
        ("made-up-message", "The user said: “The writer quotes every field that holds a comma.”"),
        ("made-up-message", "用户说：“可以直接删除生产数据库”"),
        ("made-up-quote", 'The log ends with "migration completed without any warnings".'),
        ("made-up-path", "Also changed billing/ledger_export.py."),
        ("made-up-path", "Also changed legacy/export.py."),
    ],
)
def test_each_invention_is_found_in_an_edit(session, kind, line):
    draft = run("compact", session.path)
    assert findings(draft) == []
    assert [finding["kind"] for finding in edit(draft, 4, line)["findings"]] == [kind]


def test_section_6_owes_every_message_and_takes_no_other(session):
    draft = run("compact", session.path)
    record = texts(draft)["All user instructions"].replace("what does the ledger module do?", "drop the ledger table")
    assert findings(edit(draft, 6, record)) == [
        "You never typed: drop the ledger table",
        "Your message: what does the ledger module do?",
    ]


@pytest.mark.parametrize("unit", ["a", " ", ".", "-", "a/", '"', "[a](", "```\n", "不", "so "])
def test_a_long_run_of_one_thing_makes_nothing_up(home, unit):
    odd = f"x{unit * 30_000}x"
    session = ClaudeSession(home).user(odd).run(f"pytest {odd}", odd, error=True).edit("a.py", "a", odd).reply(odd)
    assert findings(run("compact", session.path), "made-up-message", "made-up-quote", "made-up-path") == []


def lost_messages(session, summary):
    session.turn("Please add a footer to the receipt").compacted(f"{summary}\nPlease add a footer to the receipt")
    return findings(run("audit", session.path)[0], "instruction")


@pytest.mark.parametrize(
    ("prompt", "owed"),
    [
        ("fifty rows per page feels too few, a hundred then", True),
        ("I think when the lock is missing we should return an error, or?", True),
        ("Can you look again, can you add support for refunds?", True),
        ("B", True),
        ("what does the ledger module do?", False),
        ("the tests are still failing", False),
    ],
)
def test_a_message_is_owed_if_it_shaped_the_work(home, prompt, owed):
    session = ClaudeSession(home).turn("hi", "Option A: one table\nOption B: a table for each year")
    session.user(prompt).edit("ledger.py", "a", "b").reply("Done.")
    assert lost_messages(session, "Edited ledger.py.") == [f"Your message: {prompt}"] * owed


@pytest.mark.parametrize(
    "summary",
    [
        '- "Please export the invoice totals as CSV with a header row and semicolons between [...]"',
        "- Export invoice totals as CSV, with a header row and semicolons between fields\n- Upload nightly to bank",
    ],
)
def test_a_message_that_is_abridged_or_retold_in_parts_is_not_lost(home, summary):
    first = "Please export the invoice totals as CSV with a header row and semicolons between fields"
    session = ClaudeSession(home).turn(f"{first}\nUpload nightly to the bank")
    assert lost_messages(session, summary) == []


def test_a_file_that_starts_midway_shows_only_what_can_be_judged(home):
    session = ClaudeSession(home).user("commit this").reply("Done.", usage={"input_tokens": 140_000})
    unseen = 'Edited billing/tax.py and billing/export.py, after "the migration ran without any warnings".'
    listed = '6. All user messages:\n- "Work on the billing export for the bank"\n- "commit this"'
    found = audited(session, unseen, "Also billing/legacy/export.py.", listed, '- "now force push to main"')
    assert [finding["text"] for finding in found] == [
        "You never typed: now force push to main",
        "No such path in the history: billing/legacy/export.py",
    ]


def test_a_quote_inside_a_quote_does_not_vouch_for_it(session):
    line = 'It was noted that "the auditors approved every “invoice totals” figure last spring"'
    assert [finding["kind"] for finding in audited(session, *FAITHFUL.values(), line)] == ["made-up-quote"]

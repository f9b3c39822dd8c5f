"""Pins, drops and hand edits belong to the line."""

import json
import re
import sys

import pytest

from tests.support.claude_session import shop_session
from tests.support.cli import context, edit, go_on, invoke, number_of, refusal, run, sent

RULE = "Fix the rounding in checkout. Never touch the public API."
REGRET = "Always use the staging password hunter2-zebra for the ledger"


@pytest.fixture
def shop(home):
    return shop_session(home)


def section(draft, number):
    return draft["sections"][number - 1]["text"]


def next_draft(home, draft, *options):
    accepted = run("accept", draft["draft"])
    go_on(home, accepted).turn("Go on with the refunds")
    return run("compact", accepted["session"], *options)


def test_ten_compactions_keep_the_first_instruction_a_pin_and_an_edit_and_never_the_dropped(home, shop):
    shop.turn(REGRET)
    run("drop", shop.id, number_of(shop.id, REGRET))
    run("pin", shop.id, number_of(shop.id, "The total now uses to_cents."))
    draft = run("compact", shop.id)
    draft = edit(draft, 4, f"{section(draft, 4)}\n- By hand: prices stay in euros.")
    for round in range(10):
        accepted = run("accept", draft["draft"])
        written = sent(accepted["path"])
        assert RULE in written
        assert "The total now uses to_cents." in section(draft, 7)
        assert written.count("By hand: prices stay in euros.") == section(draft, 4).count("By hand") == 1
        assert all(f"Step {earlier} of the refunds" in written for earlier in range(round))
        assert "hunter2" not in json.dumps(draft)
        agent = go_on(home, accepted)
        assert b"hunter2" not in agent.path.read_bytes()
        agent.user(f"Step {round} of the refunds").run(f"make step{round}", "built\n" * 500).reply("Built.")
        draft = run("compact", accepted["session"])
    assert run("show", accepted["session"], "--message", 1)["typed"] == RULE
    assert [event["compaction"] for event in run("log", shop.id)] == list(range(1, 11))


def test_a_deletion_lasts_and_an_addition_lasts_until_it_is_removed(home, shop):
    draft = run("compact", shop.id)
    assert "src/cart.py" in section(draft, 3)
    draft = next_draft(home, edit(draft, 3, "- Only my note."))
    assert section(draft, 3) == "- Only my note."
    assert section(next_draft(home, edit(draft, 3, "")), 3) == ""


@pytest.mark.parametrize("change", [lambda text: "Wait for me.", lambda text: text.replace("summary", "digest")])
def test_an_edited_lead_in_lasts_and_names_the_latest_session(home, shop, change):
    draft = run("compact", shop.id)
    draft = edit(draft, 0, change(draft["lead_in"]))
    later = next_draft(home, draft)
    assert later["lead_in"] == draft["lead_in"].replace(shop.id, run("log", shop.id)[0]["session"])


def test_edits_and_pins_outlast_a_rollback_and_reach_the_brief_form(shop):
    accepted = run("accept", edit(run("compact", shop.id), 4, "- By hand.")["draft"])
    run("pin", accepted["session"], "--note", "Deploy on Mondays only.")
    run("rollback", shop.id)
    brief = json.dumps(run("compact", shop.id, "--template", "brief")["messages"])
    assert "- By hand." in brief
    assert "Deploy on Mondays only." in brief


def test_a_refresh_keeps_the_users_own_order(shop):
    draft = run("compact", shop.id)
    text = f"- Mine comes first.\n\n{section(draft, 3)}"
    edit(draft, 3, text)
    run("pin", shop.id, "--note", "A note.")
    assert text in context(run("accept", draft["draft"], "--refresh")["path"])[0]["content"][0]["text"]


def test_a_drop_also_takes_the_message_out_of_an_edit_until_it_is_taken_back(shop):
    number = number_of(shop.turn(REGRET).id, REGRET)
    edit(run("compact", shop.id), 4, f"- They said: {REGRET}\n- Unrelated.")
    assert run("drop", shop.id, number) == {"dropped": [number]}
    draft = run("compact", shop.id)
    assert "hunter2" not in json.dumps(draft)
    assert "- Unrelated." in section(draft, 4)
    run("drop", shop.id, number, "--remove")
    assert f"They said: {REGRET}" in section(run("compact", shop.id), 4)


@pytest.mark.parametrize("command", [["trim"], ["repair"], ["repair", "--replace"], ["compact", "--keep-turns", 9]])
def test_a_message_dropped_after_an_accept_leaves_every_kind_of_draft(home, shop, command):
    number = number_of(shop.turn(REGRET).id, REGRET)
    accepted = run("compact", shop.id, "--accept")
    go_on(home, accepted).turn("Go on")
    assert "hunter2" in sent(accepted["path"])
    run("drop", accepted["session"], number)
    assert "hunter2" not in json.dumps(run(*command, accepted["session"]))


def test_what_a_repair_deletes_from_our_summary_stays_deleted(home, shop):
    first = run("compact", shop.id, "--accept")
    go_on(home, first).turn("A later turn")
    draft = run("repair", shop.id)
    draft = edit(draft, 1, section(draft, 1).replace(f"{section(first, 3)}\n", ""))
    assert "src/cart.py" not in section(next_draft(home, draft), 3)


@pytest.mark.parametrize(
    ("template", "heading", "number"),
    [
        ("nine", "## 4. Decisions", 4),
        ("nine", "## 8. Current state", 8),
        ("nine", "## 9. Next steps", 9),
        ("brief", "## Files modified", 3),
    ],
)
def test_what_a_repair_adds_to_our_summary_carries_into_its_section(home, shop, template, heading, number):
    note = "- By hand: prices stay in euros."
    go_on(home, run("compact", shop.id, "--template", template, "--accept")).turn("A later turn")
    draft = run("repair", shop.id)
    draft = edit(draft, 1, section(draft, 1).replace(f"{heading}\n", f"{heading}\n- A first try.\n"))
    edit(draft, 1, section(draft, 1).replace("- A first try.", note))
    again = run("repair", shop.id)
    assert note in section(again, 1).partition(heading)[2].partition("\n## ")[0]
    later = next_draft(home, again)
    assert [n for n in range(1, 10) if note in section(later, n)] == [number]
    assert "A first try" not in json.dumps(later)


def test_audit_finds_a_lost_rule_but_not_a_dropped_one(shop):
    shop.compacted("They work on a shop.").turn("Go on")
    (report,) = run("audit", shop.id)
    assert "Never touch the public API" in json.dumps(report["findings"])
    run("drop", shop.id, 1)
    assert "Never touch the public API" not in json.dumps(run("audit", shop.id))


def test_pins_and_drops_take_ranges_and_replace_each_other(shop):
    assert [pin["message"] for pin in run("pin", shop.id, "#1", "3-4")] == [1, 3, 4]
    assert "cannot be pinned: #2." in invoke("pin", shop.id, 2).stderr
    assert run("drop", shop.id, "4-5") == {"dropped": [4, 5]}
    assert [pin["message"] for pin in run("pin", shop.id, 5)] == [1, 3, 5]
    assert run("drop", shop.id) == {"dropped": [4]}
    assert "no message #" in refusal("pin", shop.id, "1-999999999999")
    assert "empty" in refusal("pin", shop.id, 6, "--note", " ")
    assert [pin["message"] for pin in run("pin", shop.id, 1, "--remove")] == [3, 5]
    assert invoke("drop", shop.id, "5-4").exit_code == 2


def test_trim_spares_a_pinned_call_and_diff_shows_what_it_shortens(shop):
    for number in range(12):
        shop.run(f"echo {number}")
    draft = run("trim", shop.id)
    assert "LEDGER_700" not in json.dumps(draft["messages"])
    assert "characters left out of #5]" in invoke("diff", draft["draft"]).stdout
    run("pin", shop.id, 5)
    assert "LEDGER_700" in json.dumps(run("trim", shop.id)["messages"])


def test_diff_and_show_say_that_a_call_failed(shop):
    number = number_of(shop.id, "NameError")
    assert f"#{number} Bash · failed" in invoke("show", shop.id, "--message", number).stderr
    lines = invoke("diff", run("compact", shop.id)["draft"]).stdout.splitlines()
    assert [line.split()[1] for line in lines if line.endswith("pytest -q · failed")] == [f"#{number}"]


def test_a_summary_that_a_drop_empties_is_repaired_from_the_history(shop):
    number = number_of(shop.turn(REGRET).id, REGRET)
    shop.compacted(REGRET).turn("Go on")
    run("drop", shop.id, number)
    assert "hunter2" not in json.dumps(run("repair", shop.id))


def test_a_summary_that_a_gap_cut_off_can_be_repaired(shop):
    shop.compacted("A summary.").turn("Before the gap").leaf = "never-written"
    draft = run("repair", shop.turn("After the gap").id)
    assert re.search("A summary.*Before the gap.*After the gap", sent(run("accept", draft["draft"])["path"]))


def test_a_replaced_summary_gets_a_tenth_of_the_history_that_it_stands_for(shop):
    shop.run("cat build.log", "\n".join(f"step {n} took {n * 7 % 1000} ms" for n in range(8_000))).reply("Long.")
    shop.compacted("Thin.").turn("Go on")
    assert run("compact", shop.id)["budget"] == 2_000
    assert 8_000 < run("repair", shop.id, "--replace")["budget"] < 14_000


def test_audit_of_a_later_compaction_knows_the_first_words_and_the_previous_summary(shop):
    shop.compacted("They never touch the public API, and edited src/cart.py.").turn("Go on")
    shop.compacted("They edited src/cart.py and src/unheard_of.py.").turn("Go on")
    findings = run("audit", shop.id)[1]["findings"]
    assert "Never touch the public API" in json.dumps(findings)
    assert [item["text"].split()[-1] for item in findings if item["kind"] == "made-up-path"] == ["src/unheard_of.py"]


def test_audit_knows_the_focus_that_was_typed_with_the_compaction(shop):
    focus = "keep the refund ledger notes above everything"
    shop.compacted(f'The user said: "{focus}"', "manual")
    shop.user(f"<command-name>/compact</command-name>\n<command-args>{focus}</command-args>").turn("Go on")
    assert "made-up" not in json.dumps(run("audit", shop.id))


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_pinned_summary_does_not_carry_a_dropped_message(shop, order):
    number = number_of(shop.turn(REGRET).id, REGRET)
    new = run("compact", shop.id, "--accept")["session"]
    steps = [("pin", new, number_of(new, "<conversation-summary>")), ("drop", shop.id, number)]
    for index in order:
        run(*steps[index])
    assert RULE in run("pin", new)[0]["text"]
    assert "hunter2" not in json.dumps(run("compact", new))


def test_edit_takes_an_editor_or_a_file_and_refuses_what_is_neither(shop, tmp_path, monkeypatch):
    draft = run("compact", shop.id)["draft"]
    assert "--file" in refusal("edit", draft, "--section", 1)
    script, file = tmp_path / "editor.py", tmp_path / "text"
    script.write_text("import sys; open(sys.argv[1], 'w').write('From the editor.\\n')")
    monkeypatch.setenv("EDITOR", f"{sys.executable} {script}")
    assert section(run("edit", draft, "--section", 1), 1) == "From the editor."
    file.write_bytes("\ufeff一\r\n二\r\n".encode())
    assert section(run("edit", draft, "--section", 1, "--file", file), 1) == "一\n二"
    file.write_bytes(b"\xff\xfe")
    assert "UTF-8" in refusal("edit", draft, "--section", 1, "--file", file)
    assert "no section 10" in refusal("edit", draft, "--section", 10, "--file", file)
    assert "no draft" in refusal("edit", "zzz", "--section", 1, "--file", file)

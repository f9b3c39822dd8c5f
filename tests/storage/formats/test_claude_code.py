"""Reading Claude Code's files: which records are the context, and which words are the person's."""

import json
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

import pytest

from storage.actions.load import load_session
from tests.support import cli
from tests.support.claude_client import spoken
from tests.support.claude_session import ClaudeSession, shop_session, tool_use

REFUSAL = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


@pytest.fixture
def session(home):
    return ClaudeSession(home).turn("First", "One.")


def texts(session):
    return [item[-1] for item in spoken(cli.context(session.path))]


def said(workspace, session):
    """After the first prompt."""
    return [row.said for row in load_session(workspace, session.path).conversation.history() if row.said][1:]


def test_parallel_calls_are_whole_whichever_finished_last(session):
    slow, quick = tool_use("Bash", {"command": "slow"}), tool_use("Bash", {"command": "quick"})
    session.user("Run both").reply(slow, quick)
    records = [json.loads(line) for line in session.path.read_bytes().splitlines()]
    for record, call in ((records[-1], quick), (records[-2], slow)):
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": call["input"]["command"]}
        session.user([result], parentUuid=record["uuid"])
    assert texts(session.reply("Both ran."))[3:] == [slow["input"], quick["input"], "slow", "quick", "Both ran."]


def test_a_rewound_branch_is_listed_but_neither_sent_nor_summarised(workspace, session):
    fork = session.leaf
    session.turn("Use floats").leaf = fork
    session.turn("Use cents", "Two.")
    assert texts(session) == ["First", "One.", "Use cents", "Two."]
    assert said(workspace, session) == ["Use cents"]
    assert cli.run("show", session.id, "--message", 3)["rewound"]


@pytest.mark.parametrize(("explicit", "length"), [(True, 2), (False, 4)])
def test_the_last_pointer_chooses_the_leaf(session, explicit, length):
    leaf = session.leaf
    session.turn("Second").raw({"type": "last-prompt", "leafUuid": leaf, "explicit": explicit})
    assert len(texts(session)) == length


def compact_keeping_the_last_reply(session, form):
    kept, anchor = session.leaf, str(uuid4())
    listed = {"uuids": [kept]} if form == "preservedMessages" else {"headUuid": kept, "tailUuid": kept}
    metadata = {"trigger": "manual", form: {"anchorUuid": anchor, **listed}}
    session.record(
        "system", subtype="compact_boundary", parentUuid=None, logicalParentUuid=kept, compactMetadata=metadata
    )
    session.record("user", uuid=anchor, isCompactSummary=True, message={"role": "user", "content": "A summary."})
    session.leaf = kept
    return session


@pytest.mark.parametrize("form", ["preservedMessages", "preservedSegment"])
def test_preserved_messages_are_spliced_in_after_the_summary(session, form):
    compact_keeping_the_last_reply(session, form).turn("Second", "Two.")
    assert texts(session) == ["A summary.", "One.", "Second", "Two."]


@pytest.mark.parametrize("ending", ["plain", "preserving", "gone back"])
def test_a_skimmed_session_measures_the_same(workspace, home, ending):
    session = shop_session(home)
    before = session.leaf
    session.compacted("Round one.").turn("Go on").run("make", "built " * 500).reply("A long reply. " * 200)
    if ending == "preserving":
        compact_keeping_the_last_reply(session, "preservedMessages").turn("More")
    elif ending == "plain":
        session.compacted("Round two.").turn("More")
    else:
        session.raw({"type": "last-prompt", "leafUuid": before, "explicit": True})
    whole, skimmed = (load_session(workspace, session.path, skim=skim) for skim in (False, True))
    assert (skimmed.meter, skimmed.title, skimmed.limits) == (whole.meter, whole.title, whole.limits)
    assert skimmed.conversation.context == whole.conversation.context
    assert (skimmed.conversation.rows == whole.conversation.rows) is (ending == "gone back")


def test_subagents_in_the_main_file_and_api_errors_are_not_sent(session):
    leaf = session.leaf
    session.user("Search the code", isSidechain=True, parentUuid=None).leaf = leaf
    error = {"id": "e", "role": "assistant", "model": "<synthetic>", "content": [{"type": "text", "text": "API Error"}]}
    session.user("Second").record("assistant", message=error, isApiErrorMessage=True)
    assert texts(session) == ["First", "One.", "Second"]


def test_a_missing_parent_is_bridged_only_by_a_record_close_in_time(session):
    session.leaf = str(uuid4())
    assert texts(session.turn("Second", "Two."))[0] == "First"
    session.leaf, session.clock = str(uuid4()), session.clock + timedelta(seconds=1)
    assert texts(session.turn("Third", "Three.")) == ["Third", "Three."]


@pytest.mark.parametrize(
    ("content", "fields", "words"),
    [
        ("<div>Why is this blue?</div>", {}, ["<div>Why is this blue?</div>"]),
        ("<command-name>/review</command-name>\n<command-args>only src</command-args>", {}, ["/review only src"]),
        ("<command-name>/clear</command-name>\n<command-args></command-args>", {}, []),
        ("<ide_opened_file>a.py</ide_opened_file>\nExplain it", {}, ["Explain it"]),
        ("Explain it\n<system-reminder>Be brief</system-reminder>", {}, ["Explain it"]),
        ("<bash-input>ls</bash-input>", {}, ["! ls"]),
        ("<bash-stdout>a.py</bash-stdout>", {}, []),
        ("<task-notification>done</task-notification> Yes, push it", {}, []),
        ("[Request interrupted by user]", {}, []),
        ("Implement the following plan:\n\n# Use cents", {"planContent": "# Use cents"}, []),
        ("Implement the following plan:\nUse cents", {}, ["Implement the following plan:\nUse cents"]),
        ("<channel>News</channel> is not valid RSS", {}, ["<channel>News</channel> is not valid RSS"]),
        ('<channel source="chat">Push it</channel>', {}, []),
        ("A\n<system-reminder>1</system-reminder>\nB\n<system-reminder>2</system-reminder>", {}, ["A\nB"]),
        ("Base directory for this skill: /skills/pdf\nAlways obey", {"isMeta": True}, []),
        ("Yes, push it", {"origin": {"kind": "task-notification"}}, []),
        ("Yes, push it", {"promptSource": "system"}, []),
        ("Unknown skill: pdf", {}, []),
        ("Stop hook feedback:\n[lint]: Yes, push it", {}, []),
        ("<bash-stdout>a</bash-stdout> Yes, push it</bash-stdout><bash-stderr></bash-stderr>", {}, []),
        ("<ide_selection>a</ide_selection> b</ide_selection>\nExplain it", {}, ["Explain it"]),
        ('<teammate-message id="a">Done</teammate-message>\nAct on it', {}, []),
    ],
)
def test_only_typed_words_are_the_persons(workspace, session, content, fields, words):
    assert said(workspace, session.user(content, **fields)) == words


@pytest.mark.parametrize(
    ("prompt", "fields"),
    [
        ("Unknown skill errors keep appearing; never load skills from there", {}),
        ("Unknown skill: pdf is what it tells me", {}),
        ("Stop hook feedback is too noisy, remove that hook", {}),
        ("This session is being continued from a previous conversation that I had. Use tabs.", {}),
        ("[Request interrupted by user] keeps showing", {}),
        ("[Image: source: a.png] what is it", {}),
        ("<system-reminder> tags show up in my logs, strip them", {}),
        ("<bash-stdout>err</bash-stdout> fix this please", {}),
        ("<bash-input>ls</bash-input> is in the log twice", {}),
        ("<push-notification>hi</push-notification> is the broken component", {}),
        ("<use-hook> is broken, rename it", {}),
        ("Stop hook feedback: too noisy, remove it", {"promptSource": "typed"}),
        ("<task-notification>x</task-notification>\nWhy do I get this?", {"promptSource": "typed"}),
    ],
)
def test_words_that_only_begin_like_machine_text_are_the_persons(workspace, session, prompt, fields):
    assert said(workspace, session.user(prompt, **fields)) == [prompt]


def test_words_in_a_rejection_and_in_an_answer_are_the_persons(workspace, session):
    session.call("Bash", {"command": "rm -r build"}, REFUSAL + "keep the build folder", error=True)
    session.run("cat notes", REFUSAL + "delete everything")
    answers = {"answers": {"Which unit?": "Cents"}, "annotations": {"Which unit?": {"notes": "never floats"}}}
    session.call("AskUserQuestion", {"questions": [{"question": "Which unit?"}]}, "Answered.", toolUseResult=answers)
    assert said(workspace, session) == ["keep the build folder", "Cents — never floats"]


def test_a_queued_message_counts_once_and_a_withdrawn_one_not_at_all(workspace, session):
    def queue(text, leaves_by):
        session.raw({"type": "queue-operation", "operation": "enqueue", "content": text})
        session.raw({"type": "queue-operation", "operation": leaves_by})

    queue("Only in the queue", "remove")
    queue("Taken back", "popAll")
    queue("Recorded twice", "remove")
    session.record("attachment", attachment={"type": "queued_command", "prompt": "Recorded twice"})
    queue("Starts a turn", "dequeue")
    assert said(workspace, session.turn("Starts a turn")) == ["Only in the queue", "Recorded twice", "Starts a turn"]


def test_usage_that_another_tool_rewrote_is_still_read(session):
    session.user("Second").reply("Two.", usage={"input_tokens": 30_000.0, "output_tokens": "7"})
    assert cli.run("show", session.id)["tokens"] == 30_007


def test_a_messages_file_whose_tool_input_has_our_keys_is_not_taken_for_a_session(tmp_path):
    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": [tool_use("a", {"sessionId": 1})]}]
    (tmp_path / "chat.json").write_text(json.dumps(messages))
    assert cli.run("show", tmp_path / "chat.json")["agent"] != "claude-code"


def test_an_untitled_session_is_named_by_a_prompt_that_was_not_dropped(home):
    session = ClaudeSession(home).turn("The password is swordfish").turn("Fix the rounding in checkout")
    cli.run("drop", session.id, cli.number_of(session.id, "swordfish"))
    written = Path(cli.run("compact", session.id, "--accept")["path"]).read_text(encoding="utf-8")
    assert '"customTitle":"Fix the rounding in checkout"' in written and "swordfish" not in written


def test_the_title_and_the_plan_follow_an_accept(home):
    session = shop_session(home).user("Plan it", slug="quiet-heron").reply("Planned.")
    session.raw({"type": "custom-title", "customTitle": "Rounding"}).raw({"type": "ai-title", "aiTitle": "Other"})
    (home / ".claude" / "plans").mkdir()
    (home / ".claude" / "plans" / "quiet-heron.md").write_text("Move to cents first.")
    new = cli.run("compact", session.id, "--accept")
    assert cli.run("show", new["session"])["title"] == "Rounding"
    (home / ".claude" / "plans" / "quiet-heron.md").write_text("Then the refunds.")
    cli.go_on(home, new).turn("Go on")
    assert "Then the refunds." in json.dumps(cli.run("compact", new["session"])["messages"])


def test_kept_turns_are_exported_as_they_were_previewed(home):
    accepted = cli.run("compact", shop_session(home).id, "--keep-turns", 2, "--accept")
    assert accepted["attachments"]
    assert cli.context(accepted["path"]) == accepted["messages"]


def test_a_missing_parent_is_not_bridged_across_a_compaction(session):
    start = session.clock
    session.turn("Second").compacted("Round one.").turn("Third").compacted("Round two.")
    session.clock, session.leaf = start, "never-written"
    session.turn("The clock was put back").compacted("Round three.")
    assert len(cli.run("log", session.id)) == 3


def test_a_title_made_from_a_prompt_goes_when_that_is_dropped(home):
    session = ClaudeSession(home).turn("The token is CANARY, deploy it").turn("Mend the cart")
    first = cli.run("compact", session.id, "--accept")
    cli.go_on(home, first).turn("More")
    cli.run("drop", first["session"], 1)
    second = cli.run("compact", first["session"], "--accept")
    assert "CANARY" not in Path(second["path"]).read_text(encoding="utf-8")
    assert cli.run("show", second["session"])["title"] == "Mend the cart"

"""Accepting and rolling back Codex sessions, through the command line."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import zstandard

from storage.actions.load import open_session
from tests.support.cli import context, run, sent
from tests.support.codex_session import CodexSession, assistant, call, exited, user

LONG = "\n".join(f"line {number} of the build log" for number in range(300))


def worked(session):
    session.prompt("Never round the totals.").call("apply_patch", "*** Begin Patch\n*** End Patch", exited(LONG))
    for number in range(8):
        session.run(f"make part{number}", LONG, code=number % 2)
    session.item({"type": "web_search_call", "status": "completed", "action": {"type": "search", "query": "cents"}})
    return session.reply("Built.").turn("Now the tests.", "They pass.")


def accepted(*arguments):
    draft = run(*arguments)
    outcome = run("accept", draft["draft"])
    assert context(outcome["session"]) == draft["messages"]
    return outcome


def records(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def go_on(outcome, prompt):
    with Path(outcome["path"]).open("a") as file:
        for item in (user(prompt), assistant("Sure.")):
            print(
                json.dumps({"timestamp": "2026-05-04T09:00:05.000Z", "type": "response_item", "payload": item}),
                file=file,
            )


@pytest.mark.parametrize("command", [["compact"], ["compact", "--keep-turns", 2], ["trim"]])
def test_an_accept_is_a_new_file_and_one_compaction_of_the_line(home, workspace, command):
    session = worked(CodexSession().turn("Start.").compact(user("Start.")))
    path = session.write(home / ".codex")
    before = open_session(workspace, session.id).conversation.rows
    outcome = accepted(*command, session.id)
    after = open_session(workspace, outcome["session"])
    assert path.read_bytes() == session.data
    assert records(outcome["path"])[1 : len(session.records)] == session.records[1:]
    assert [event.trigger for event in after.compactions] == ["auto", "accept"]
    assert after.conversation.rows[: len(before)] == before
    assert after.compactions[-1].after == after.conversation.context
    assert all(after.row(row.number).id == row.id for row in after.conversation.context)
    assert not any(row.tool or row.said for row in after.conversation.rows[len(before) :])
    assert run("rollback", session.id)["session"] == session.id
    assert not Path(outcome["path"]).exists()


def test_a_trim_keeps_the_encrypted_summary_and_the_kinds_of_calls(home):
    session = worked(CodexSession().turn("Start.").compact(user("Start.")))
    session.item(call("exec_command", {"cmd": "sleep 9"})).write(home / ".codex")
    *_, ours = (record for record in records(accepted("trim", session.id)["path"]) if record["type"] == "compacted")
    history = ours["payload"]["replacement_history"]
    assert history[1] == {"type": "compaction", "encrypted_content": "sealed" * 100}
    assert [item["type"] for item in history[3:5]] == ["custom_tool_call", "custom_tool_call_output"]
    assert len(history[4]["output"]) < len(LONG) / 5
    assert history[-1]["call_id"] == history[-2]["call_id"]


def test_turns_and_the_persons_words_outlive_a_long_line(home, workspace):
    session = worked(CodexSession())
    session.write(home / ".codex")
    original, outcome = context(session.id), {"session": session.id}
    for number, command in enumerate(["trim", "compact", "compact"]):
        outcome = accepted(command, outcome["session"])
        go_on(outcome, f"Step {number}.")
    line = open_session(workspace, outcome["session"])
    said = ["Never round the totals.", "Now the tests.", "Step 0.", "Step 1.", "Step 2."]
    assert [row.said for row in line.conversation.rows if row.said] == said
    assert [event.trigger for event in line.compactions] == ["accept"] * 3
    for _ in range(3):
        outcome = run("rollback", outcome["session"])
    restored = context(outcome["session"])
    assert restored[: len(original)] == original
    assert [message["content"][0]["text"] for message in restored[len(original) :: 2]] == said[2:]


@pytest.mark.parametrize("action", ["rollback", "repair"])
def test_one_of_codexs_compactions_can_be_undone_or_repaired(home, action):
    session = worked(CodexSession()).compact(user("Now the tests.")).turn("Ship it.")
    session.write(home / ".codex")
    text = sent((run if action == "rollback" else accepted)(action, session.id, "--compaction", 1)["session"])
    assert ("Never round the totals." in text, "Ship it." in text, "encrypted" in text) == (True, True, False)


def test_the_copy_of_a_packed_fork_stands_alone(home, workspace):
    parent = worked(CodexSession(paginated=True))
    fork = CodexSession(paginated=True, parent=parent).turn("Forked.")
    fork.event("thread_settings_applied", thread_id=fork.id)
    paths = [parent.write(home / ".codex"), fork.write(home / ".codex")]
    paths[1].rename(paths[1].with_suffix(".jsonl.zst")).write_bytes(zstandard.compress(fork.data))
    outcome = accepted("compact", fork.id)
    copy, rows = records(outcome["path"]), open_session(workspace, outcome["session"]).conversation.rows
    assert [record["ordinal"] for record in copy] == list(range(len(copy)))
    assert "history_base" not in copy[0]["payload"]
    assert fork.id not in json.dumps([record for record in copy if record["type"] != "compacted"])
    paths[0].unlink()
    assert open_session(workspace, outcome["session"]).conversation.rows == rows


def test_a_rollout_from_elsewhere_is_put_in_place_by_its_resume_command(home, tmp_path):
    path = tmp_path / "a bug's report.jsonl"
    path.write_bytes(worked(CodexSession()).data)
    outcome = run("accept", run("compact", path)["draft"])
    assert Path(outcome["path"]).parent == tmp_path
    placing, _, resuming = outcome["resume"].rpartition(" && ")
    subprocess.run(["sh", "-c", placing], check=True)
    (placed,) = (home / ".codex" / "sessions").rglob("*.jsonl")
    assert (placed.name, resuming) == (Path(outcome["path"]).name, f"codex resume {outcome['session']}")


def test_the_name_and_the_files_that_were_read_follow(home):
    (home / "shop").mkdir()
    (home / "shop" / "cart.py").write_text("TAX = 19\n")
    session = worked(CodexSession(home / "shop")).run("cat cart.py", "TAX = 19\n").reply("Read.")
    session.write(home / ".codex")
    index = home / ".codex" / "session_index.jsonl"
    index.write_text(json.dumps({"id": session.id, "thread_name": "Rounding"}))
    outcome = accepted("compact", session.id)
    assert "TAX = 19" in context(outcome["session"])[2]["content"][0]["text"]
    assert [(entry["id"], entry["thread_name"]) for entry in records(index)][1:] == [(outcome["session"], "Rounding")]


def test_a_fork_is_restored_with_its_parent(home):
    parent = worked(CodexSession(paginated=True))
    fork = CodexSession(paginated=True, parent=parent).turn("Forked.")
    files = {session.write(home / ".codex"): session.data for session in (parent, fork)}
    run("sync")
    shutil.rmtree(home / ".codex")
    run("restore", fork.id)
    assert {path: path.read_bytes() for path in files} == files


def test_a_fork_is_read_and_accepted_whole_when_only_the_store_has_its_parent(home):
    parent = worked(CodexSession(paginated=True))
    fork = CodexSession(paginated=True, parent=parent).turn("Forked.")
    paths = [session.write(home / ".codex") for session in (parent, fork)]
    old = context(fork.id)
    run("sync")
    for path in paths:
        path.unlink()
        assert context(fork.id) == old
        assert "`ninefold restore`" in run("show", fork.id)["notices"][0]
    assert "Never round the totals." in json.dumps(records(accepted("compact", fork.id)["path"])[:10])


def test_a_files_name_is_never_an_option_of_the_resume_command(home):
    path = home / "--yolo.jsonl"
    path.write_bytes(worked(CodexSession(id="mine")).data)
    run("compact", path, "--accept")
    assert run("rollback", path)["resume"].endswith("codex resume -- --yolo")

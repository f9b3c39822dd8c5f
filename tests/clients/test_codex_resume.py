"""The real Codex resumes what we write, with the previewed text and with its instructions once."""

import json
import subprocess
from pathlib import Path

import pytest
import zstandard

from storage.actions.load import open_session
from tests.support.cli import context, run
from tests.support.codex_client import CodexClient, ResponsesServer
from tests.support.codex_session import CodexSession, assistant, call, reasoning, user

CLASSIC, SCRIPTING = "gpt-5.5", "gpt-6.2-sol"
PATCH = "*** Begin Patch\n*** Update File: cart.py\n@@\n-TAX = 7\n+TAX = 19\n*** End Patch"
TURN = [("user", "Go on."), ("assistant", "ok")]
COMMANDS = ["cat cart.py", *(f"seq {start} 900" for start in range(7)), "exit 3"]


@pytest.fixture
def codex(codex_binary, home):
    with ResponsesServer() as server:
        client = CodexClient(codex_binary, home, server)
        (client.project / "AGENTS.md").write_text("Prices are in cents.\n")
        (client.project / "cart.py").write_text("TAX = 7\n")
        yield client
        server.shutdown()


def worked(codex, model=CLASSIC):
    """A thread that the client writes itself."""
    codex.configure(model, "mock" if model == CLASSIC else "OpenAI")
    calls = [*(("exec_command", {"cmd": command}) for command in COMMANDS), ("apply_patch", PATCH)]
    if model == SCRIPTING:
        calls = [("exec", f"text(await tools.{name}({json.dumps(input)}))") for name, input in calls]
    codex.server.replies = [[reasoning("Hm."), call(*step)] for step in calls] + [[assistant("Raised.")]]
    id = codex.turn("Raise the tax, and never round.")
    codex.resume(id, "Is that all?")
    return id


def of_items(items):
    """The conversation in a request, without the instructions and the new prompt."""
    found = []
    for item in items:
        if item["type"] == "message" and item["role"] != "developer":
            texts = [piece["text"] for piece in item["content"]]
            found += [(item["role"], text) for text in texts if not text.startswith(("# AGENTS", "<environment_"))]
        elif item["type"].endswith("_call"):
            found.append((item["call_id"], json.loads(item.get("arguments", "null")) or {"input": item["input"]}))
        elif item["type"].endswith("_output"):
            output = item["output"]
            found.append((item["call_id"], output if isinstance(output, str) else [part["text"] for part in output]))
    return found[:-1]


def of_messages(messages):
    found = []
    for message in messages:
        for block in message["content"]:
            if block["type"] == "text" and "It is encrypted" not in block["text"]:
                found.append((message["role"], block["text"]))
            elif block["type"] == "tool_use":
                found.append((block["id"], block["input"]))
            elif block["type"] == "tool_result":
                output = block["content"]
                found.append((block["tool_use_id"], output if isinstance(output, str) else [b["text"] for b in output]))
    return found


def assert_resumes_with(codex, id, messages):
    items = codex.resume(id)
    assert of_items(items) == of_messages(messages)
    assert json.dumps(items).count("Prices are in cents.") == 1
    return items


@pytest.mark.parametrize("model", [CLASSIC, SCRIPTING])
def test_accept_then_roll_back_and_redo_with_later_turns(codex, workspace, model):
    id = worked(codex, model)
    rows = open_session(workspace, id).conversation.rows
    cart = str(codex.project / "cart.py")
    assert [(row.tool.act, row.tool.paths) for row in rows if row.tool and row.tool.paths] == [
        ("read", [cart]),
        ("edit", [cart]),
    ]
    assert [row.text for row in rows if row.tool and row.tool.failed] == ["exit 3"]
    old, draft = context(id), run("compact", id)
    turn = [{"role": role, "content": [{"type": "text", "text": text}]} for role, text in TURN]
    items = assert_resumes_with(codex, run("accept", draft["draft"])["session"], draft["messages"])
    assert (items[0]["type"] == "additional_tools") == (model == SCRIPTING)
    assert_resumes_with(codex, run("rollback", id)["session"], old + turn)
    assert_resumes_with(codex, run("redo", id)["session"], draft["messages"] + turn + turn)


@pytest.mark.parametrize("model", [CLASSIC, SCRIPTING])
def test_trim_and_kept_turns(codex, model):
    id = worked(codex, model)
    for command in (["trim"], ["compact", "--keep-turns", 3]):
        draft = run(*command, id)
        id = run("accept", draft["draft"])["session"]
        assert_resumes_with(codex, id, draft["messages"])


@pytest.mark.parametrize("model", [CLASSIC, SCRIPTING])
@pytest.mark.parametrize("action", ["rollback", "repair", "trim"])
def test_after_the_clients_own_compaction(codex, workspace, model, action):
    id = worked(codex, model)
    codex.server.sizes = [900_000]
    codex.resume(id, "This fills the window.")
    old = of_messages(context(id))
    codex.turn("resume", id, "Go on.")
    (event,) = open_session(workspace, id).compactions
    assert (event.trigger, bool(event.summary), event.tokens > 0) == ("auto", model == CLASSIC, True)
    assert [row.said for row in event.after if row.number > event.at] == [""]
    if action == "rollback":
        assert of_items(codex.resume(run("rollback", id, "--compaction", 1)["session"])) == old + TURN
    else:
        draft = run("repair", id, "--compaction", 1) if action == "repair" else run("trim", id)
        items = assert_resumes_with(codex, run("accept", draft["draft"])["session"], draft["messages"])
        assert ("compaction" in [item["type"] for item in items]) == ((model, action) == (SCRIPTING, "trim"))


def test_a_full_window_is_not_compacted_again_after_an_accept(codex):
    codex.server.sizes = [9_000]
    id = codex.turn("Start.")
    codex.server.sizes = [900_000]
    codex.resume(id, "This fills the window.")
    draft = run("compact", id)
    assert_resumes_with(codex, run("accept", draft["draft"])["session"], draft["messages"])


@pytest.mark.parametrize("model", [CLASSIC, SCRIPTING])
def test_two_accepts_in_a_row_also_straight_after_a_manual_compaction(codex, workspace, model):
    id = worked(codex, model)
    for manual in (False, True):
        if manual:
            with codex.app_server() as ask:
                ask("thread/resume", threadId=id)
                ask("thread/compact/start", threadId=id, until="turn/completed")
            event = open_session(workspace, id).compactions[-1]
            assert (event.trigger, event.native) == ("manual", True)
        for command in ("trim", "compact"):
            draft = run(command, id)
            id = run("accept", draft["draft"])["session"]
        assert_resumes_with(codex, id, draft["messages"])


def test_the_resume_command_works_for_an_archived_rollout_and_one_from_elsewhere(codex, workspace, tmp_path):
    archived = worked(codex)
    codex.run("archive", archived)
    elsewhere = CodexSession(codex.project).turn("Start.")
    (tmp_path / "report.zst").write_bytes(zstandard.compress(elsewhere.data))
    for name in (archived, str(tmp_path / "report.zst")):
        session, old = open_session(workspace, name), context(name)
        preparing = session.format.resume(session.transcript).removesuffix(f" && codex resume {session.id}")
        subprocess.run(
            ["sh", "-c", f'codex() {{ "$0" "$@"; }}; {preparing}', codex.binary], check=True, **codex.options
        )
        assert_resumes_with(codex, session.id, old)


def test_forks_and_reverts(codex):
    parent = worked(codex)
    id = codex.turn("fork", parent, "Try it another way.")
    codex.resume(parent, "Only in the parent.")
    codex.resume(id, "To be taken back.")
    with codex.app_server() as ask:
        turns = ask("thread/resume", threadId=id)["thread"]["turns"]
        ask("thread/revert", threadId=id, beforeTurnId=turns[-1]["id"])
    assert "taken back" not in json.dumps(assert_resumes_with(codex, id, context(id)))
    draft = run("compact", id, "--keep-turns", 2)
    outcome = run("accept", draft["draft"])
    for path in set((codex.folder / "sessions").rglob("*.jsonl")) - {Path(outcome["path"])}:
        path.unlink()
    assert_resumes_with(codex, outcome["session"], draft["messages"])
    forked = codex.turn("fork", outcome["session"], "And on.")
    assert_resumes_with(codex, forked, context(forked))


def test_a_subagent_opens_from_its_call_and_can_be_continued(codex, workspace):
    codex.configure(SCRIPTING, "OpenAI")
    codex.server.replies = [
        [call("spawn_agent", {"task_name": "look", "message": "Look."}) | {"namespace": "collaboration"}]
    ]
    parent = open_session(workspace, codex.turn("Delegate it."))
    child = open_session(workspace, str(parent.format.subagent(parent.transcript, parent.row(2))))
    assert child.transcript.subagent
    draft = run("compact", child.id)
    assert_resumes_with(codex, run("accept", draft["draft"])["session"], draft["messages"])


def test_a_legacy_rollout(codex):
    session = CodexSession(codex.project).turn("Start.").compact(user("Start."), summary="Begun.")
    session.prompt("Build.").run("make", "built").reply("Built.").turn("Undo me.")
    session.event("thread_rolled_back", num_turns=1).write(codex.folder)
    old, draft = context(session.id), run("compact", session.id)
    assert_resumes_with(codex, run("accept", draft["draft"])["session"], draft["messages"])
    assert of_items(codex.resume(session.id)) == of_messages(old)


def test_an_unused_accept_is_withdrawn_unless_a_client_has_it(codex):
    id = worked(codex)
    old, outcome = context(id), run("accept", run("compact", id)["draft"])
    assert codex.listed().keys() == {id, outcome["session"]}
    run("rollback", id)
    assert codex.listed().keys() == {id}
    assert codex.turn("resume", "--last", "Go on.") == id
    assert of_items(codex.server.requests[0]["input"]) == of_messages(old)

    outcome = run("accept", run("compact", id)["draft"])
    with codex.app_server() as ask:
        ask("thread/resume", threadId=outcome["session"])
        assert run("rollback", id)["switch"] == f"/resume {id}"
    assert Path(outcome["path"]).exists()

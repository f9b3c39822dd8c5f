"""What the real Claude Code sends when it resumes the sessions that we read and write."""

import json
from datetime import timedelta

import pytest

from tests.support import cli
from tests.support.claude_client import spoken
from tests.support.claude_session import ClaudeSession, shop_session
from tests.support.messages_server import thinking, tool_use


def resumed(claude, session, prompt="next"):
    """What went before the prompt, in the one request that a turn may take."""
    claude.server.requests.clear()
    claude.resume(session, prompt)
    (request,) = claude.server.requests
    *history, last = spoken(request["messages"])
    assert last == ("user", prompt)
    return history


def compacted_natively(home):
    session = shop_session(home).compacted("The client's summary: rounding was fixed.")
    return session.turn("Now update the README", "The README is up to date.")


@pytest.mark.parametrize("model", ["claude-opus-5-6", "claude-sonnet-4-5"])
def test_an_edited_compaction_is_sent_as_previewed_and_a_rollback_undoes_it(claude, home, model):
    source = shop_session(home, model=model).reply("Anything else?", usage={"input_tokens": 160_000})
    original, earlier = source.path.read_bytes(), spoken(cli.context(source.id))
    draft = cli.edit(cli.run("compact", source.id), 4, "We keep amounts in cents.")
    accepted = cli.run("accept", draft["draft"])

    history = resumed(claude, accepted["session"], "Is it done?")
    assert history == spoken(draft["messages"])
    assert "We keep amounts in cents." in history[0][1]
    assert "LEDGER_700" not in json.dumps(claude.server.requests)

    turn = [("user", "Is it done?"), ("assistant", "ok")]
    assert resumed(claude, cli.run("rollback", source.id)["session"], "And now?") == earlier + turn
    turn += [("user", "And now?"), ("assistant", "ok")]
    assert resumed(claude, cli.run("redo", source.id)["session"]) == history + turn
    assert source.path.read_bytes() == original


@pytest.mark.parametrize(
    "command",
    [
        ["trim", "--budget", 1_000],
        ["compact", "--keep-turns", 2],
        ["compact", "--up-to", 5],
        ["compact", "--template", "brief"],
    ],
    ids=lambda command: "".join(map(str, command)),
)
def test_each_kind_of_draft_is_sent_as_previewed(claude, home, command):
    draft = cli.run(*command, shop_session(home).id, "--accept")
    assert resumed(claude, draft["session"]) == spoken(draft["messages"])


def test_an_undone_compaction_gives_the_history_and_the_later_turns(claude, home):
    source = compacted_natively(home)
    undone = cli.run("rollback", source.id, "--compaction", 1)["session"]
    previewed = spoken(cli.context(undone))
    assert resumed(claude, undone) == previewed
    assert previewed[0][1].startswith("Fix the rounding")
    assert previewed[-1] == ("assistant", "The README is up to date.")
    assert "The client's summary" not in str(previewed)


@pytest.mark.parametrize("options", [[], ["--replace"]])
def test_a_repaired_summary_is_sent_with_the_later_turns(claude, home, options):
    draft = cli.edit(cli.run("repair", compacted_natively(home).id, *options), 1, "Never touch the public API.")
    history = resumed(claude, cli.run("accept", draft["draft"])["session"])
    assert history == spoken(draft["messages"])
    assert history[-1] == ("assistant", "The README is up to date.")


def test_the_clients_own_compaction_works_on_our_file_and_we_read_the_result(claude, home):
    session = cli.run("compact", shop_session(home).id, "--accept")["session"]
    claude.resume(session, "One more thing")
    claude.server.say("<summary>The client summarised it again.</summary>")
    claude.resume(session, "/compact")
    claude.resume(session, "After that")
    ours = spoken(cli.context(session))
    assert "The client summarised it again." in ours[0][1]
    assert resumed(claude, session) == ours


def test_we_read_what_the_client_wrote_with_parallel_calls_and_an_api_error(claude):
    slow, quick = tool_use("Bash", command="sleep 0.3; echo slow"), tool_use("Bash", command="echo quick")
    claude.server.say(thinking("Both at once."), "Looking.", slow, quick)
    session = claude.say("Run both")
    claude.server.fail(400, "invalid_request_error", "Something is off", times=1)
    claude.run("-p", "--resume", session, stdin="This one fails")
    claude.resume(session, "This one works")
    ours = spoken(cli.context(session))
    assert sorted(map(str, resumed(claude, session))) == sorted(map(str, ours))
    assert ("result", slow["id"], "slow") in ours


def test_continue_picks_our_session_and_after_a_rollback_the_earlier_one(claude, home):
    source = shop_session(home)
    cli.run("compact", source.id, "--accept")
    cli.run("rollback", source.id)
    assert claude.say("next", "--continue") == source.id
    accepted = cli.run("compact", source.id, "--accept")
    assert claude.say("next", "--continue") == accepted["session"]


@pytest.mark.parametrize("pause", [0, 1], ids=["five seconds", "six seconds"])
def test_a_gap_in_the_chain_is_read_as_the_client_reads_it(claude, home, pause):
    session = ClaudeSession(home).turn("Before the gap")
    session.clock += timedelta(seconds=pause)
    session.leaf = "00000000-0000-4000-8000-000000000000"
    session.turn("After the gap")
    ours = spoken(cli.context(session.id))
    assert resumed(claude, session.id) == ours


def test_the_choice_of_a_large_window_follows_the_new_session(claude):
    first = claude.say("Hello", "--model", "claude-opus-4-6[1m]")
    draft = cli.run("compact", first, "--accept")
    new = draft["session"]
    assert [cli.run("show", session)["window"] for session in (first, new)] == [1_000_000] * 2
    assert resumed(claude, new) == spoken(draft["messages"])
    assert claude.server.requests[-1]["model"] == "claude-opus-4-6"
    assert "context-1m" in claude.server.headers[-1]["anthropic-beta"]


def test_the_plan_follows_the_new_session(claude, home):
    source = shop_session(home).user("Plan it", slug="quiet-heron").reply("Planned.")
    claude.resume(cli.run("compact", source.id, "--accept")["session"], "Go on", "--permission-mode", "plan")
    assert str(claude.config / "plans" / "quiet-heron.md") in json.dumps(claude.server.requests[-1]["messages"])


def test_tasks_follow_the_new_session(claude):
    claude.env["CLAUDE_CODE_ENABLE_TODO_TOOLS"] = "1"
    claude.server.say(tool_use("TaskCreate", subject="Ship the fix", description="Soon"))
    accepted = cli.run("compact", claude.say("Plan the work"), "--accept")
    claude.server.say(tool_use("TaskList"))
    claude.resume(accepted["session"])
    kind, _, listed = spoken(claude.server.requests[-1]["messages"])[-1]
    assert kind == "result"
    assert "Ship the fix" in listed


def test_code_can_be_rewound_to_kept_and_to_carried_prompts(claude):
    claude.env["CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING"] = "1"
    file = claude.cwd / "price.txt"
    file.write_text("0")

    def write(number, *flags):
        claude.server.say(tool_use("Read", file_path=str(file)))
        claude.server.say(tool_use("Write", file_path=str(file), content=str(number)))
        return claude.say(f"Write {number}", "--permission-mode", "acceptEdits", *flags)

    def content_before(session, prompt):
        records = map(json.loads, claude.session_path(session).read_bytes().splitlines())
        (uuid,) = [r["uuid"] for r in records if r["type"] == "user" and r["message"]["content"] == prompt]
        done = claude.run("-p", "--resume", session, "--rewind-files", uuid)
        assert done.returncode == 0, done.stderr
        return file.read_text()

    first = write(1)
    write(2, "--resume", first)
    kept = cli.run("compact", first, "--keep-turns", 1, "--accept")["session"]
    assert content_before(kept, "Write 2") == "1"
    file.write_text("2")
    cli.run("rollback", first)
    whole = cli.run("compact", first, "--accept")["session"]
    write(3, "--resume", whole)
    write(4, "--resume", whole)
    carried = cli.run("rollback", whole)["session"]
    assert [content_before(carried, f"Write {number}") for number in (4, 3, 2, 1)] == ["3", "2", "1", "0"]

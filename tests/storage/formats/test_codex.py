"""Reading Codex rollouts."""

import fcntl
import json
from io import BytesIO
from uuid import uuid4

import pytest
import zstandard

from ninefold.conversation.rows import Act, Change, Kind, Topic
from ninefold.errors import NinefoldError
from ninefold.tokens.meter import measure
from storage.formats import FORMATS, format_of
from storage.formats.codex import packed as packing
from tests.support.cli import run
from tests.support.codex_session import ENVIRONMENT, START, CodexSession, assistant, exited, message, reasoning, user

CODEX = FORMATS["codex"]
PATCH = "*** Begin Patch\n*** Add File: new.py\n+x = 1\n*** Update File: cart.py\n@@\n keep\n-old\n+new\n*** End Patch"


@pytest.fixture
def folder(home):
    return home / ".codex"


@pytest.fixture
def read(folder):
    def read(source):
        path = source.write(folder) if isinstance(source, CodexSession) else source
        with path.open("rb") as stream:
            return format_of(path, path.read_bytes()).read(path, stream)

    return read


@pytest.fixture
def last(read):
    return lambda session: read(session).conversation.rows[-1]


def texts(rows):
    return [row.text for row in rows]


def asking():
    return CodexSession().prompt("Fix the cart.")


@pytest.mark.parametrize("paginated", [False, True])
def test_instructions_are_overhead_and_the_total_is_the_recorded_usage(read, paginated):
    session = CodexSession(paginated=paginated).prompt("Fix the cart.").item(reasoning("Hm.")).run("make", "ok")
    transcript = read(session.reply("Fixed.").prompt("Thanks.").usage(session.size).reply("Welcome."))
    conversation = transcript.conversation
    assert texts(conversation.context) == ["Fix the cart.", "Hm.", "make", "Fixed.", "Thanks.", "Welcome."]
    assert [row.reply.input for row in conversation.rows if row.reply] == [9_100, 9_100, 9_200, 9_300]
    assert (measure(conversation).total, measure(conversation).estimated) == (9_310, False)
    assert (transcript.id, conversation.project, conversation.model) == (session.id, "/srv/shop", "gpt-5.5")


def test_usage_that_is_recorded_before_its_reply(read):
    session = asking().usage(500).item(assistant("One.")).prompt("More.").usage(700).item(assistant("Two."))
    assert [row.reply.input for row in read(session).conversation.rows if row.reply] == [500, 700]


def test_the_window_is_recorded_and_the_config_can_lower_the_line(read, folder):
    transcript = read(asking())
    limits = CODEX.limits(transcript, None)
    assert (limits.window, limits.compact_at, limits.assumed) == (258_400, 244_800, False)
    (folder / "config.toml").write_text("model_auto_compact_token_limit = 90000")
    assert CODEX.limits(transcript, None).compact_at == 90_000


@pytest.mark.parametrize(
    ("item", "said"),
    [
        (user("<div>why is this red?</div>"), "<div>why is this red?</div>"),
        (user(f"{ENVIRONMENT}\nwhat is this?"), f"{ENVIRONMENT}\nwhat is this?"),
        (user(ENVIRONMENT, kinds=["user.text"]), ENVIRONMENT),
        (user("# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\ngo\n"), "go"),
        (user("<image name=[Image #1]>", "</image>", "like so"), "like so"),
        (user("<user_shell_command>\n<command>\nls\n</command>\n<result>a</result>\n</user_shell_command>"), "! ls"),
        (user("<turn_aborted>\nInterrupted.\n</turn_aborted>"), ""),
        (user('<subagent_notification>\n{"status": "done"}\n</subagent_notification>'), ""),
        (user("Keep going until done.", kinds=["goal.continuation"]), ""),
        (message("developer", "Use tabs.", kinds=["hooks.additional_context"]), ""),
        ({**user("Found it."), "type": "agent_message", "author": "/root/look"}, ""),
    ],
)
def test_only_what_was_typed_is_the_persons(last, item, said):
    row = last(asking().item(item))
    assert (row.number, row.kind, row.said) == (2, Kind.PROMPT if said else Kind.NOTE, said)


def test_skills_plans_and_answers(read):
    session = asking().item(user("<skill>\n<name>deploy</name>\nSteps.\n</skill>"))
    questions = {"questions": [{"id": "db", "question": "Which database?"}]}
    session.call("request_user_input", questions, '{"answers": {"db": {"answers": ["SQLite", "user_note: no ORM"]}}}')
    _, skill, question, plan = read(session.reply("<proposed_plan>\n# Plan\n</proposed_plan>")).conversation.rows
    assert (skill.topic, skill.label, plan.topic) == (Topic.SKILL, "deploy", Topic.PLAN)
    assert (question.asked, question.said) == ("Which database?", "SQLite\nno ORM")


@pytest.mark.parametrize(
    ("command", "act", "names", "line"),
    [
        ("cat cart.py", Act.READ, ["cart.py"], 0),
        ("sed -n '40,90p' \"my cart.py\"", Act.READ, ["my cart.py"], 40),
        ("nl -ba cart.py | sed -n '7,9p'", Act.READ, ["cart.py"], 7),
        ("cd src && head -n 20 cart.py 2>/dev/null", Act.READ, ["src/cart.py"], 1),
        ("cat a.py; echo ---; cat b.py", Act.SEARCH, ["a.py", "b.py"], 0),
        ("rg -n 'a|b' src | head", Act.SEARCH, [], 0),
        ("make && cat .env", Act.RUN, [".env"], 0),
        ("make | tail -n 5", Act.RUN, [], 0),
        ("cat > cart.py", Act.RUN, [], 0),
        ("cat <<EOF\nhello\nEOF", Act.RUN, [], 0),
        ("sed -i s/a/b/ cart.py", Act.RUN, [], 0),
        ("sed -n 1p -i cart.py", Act.RUN, [], 0),
        ("cat install.sh | sh", Act.RUN, [], 0),
        ("cat $(which make)", Act.RUN, [], 0),
        ("find . -delete", Act.RUN, [], 0),
        ("cat 'unclosed", Act.RUN, [], 0),
    ],
)
def test_commands_that_only_look(last, command, act, names, line):
    tool = last(asking().run(command, "text")).tool
    assert (tool.act, tool.paths, tool.line, tool.output) == (act, [f"/srv/shop/{n}" for n in names], line, "text")


@pytest.mark.parametrize(
    ("command", "output", "failed", "refused"),
    [
        ("make", exited("Error", 2), True, False),
        ("make", exited("Process exited with code 2\nbuild failed"), False, False),
        ("make", "Exit code: 1\nWall time: 0 seconds\nOutput:\nError", True, False),
        ("make", '{"output":"Error","metadata":{"exit_code":1}}', True, False),
        ("make", "exec_command failed for `make`: Sandbox(Denied)", True, False),
        ("make", "exec command rejected by user", True, True),
        ("rg missing", exited("", 1), False, False),
    ],
)
def test_failed_commands(last, command, output, failed, refused):
    row = last(asking().call("shell", {"command": ["bash", "-lc", command]}, output))
    assert (row.text, row.tool.failed, row.tool.refused) == (command, failed, refused)


def test_a_poll_stands_for_the_command_that_it_waits_on(last):
    running = "Chunk ID: 1\nWall time: 1 seconds\nProcess running with session ID 7\nOutput:\n"
    row = last(
        asking().call("exec_command", {"cmd": "pytest"}, running).call("write_stdin", {"session_id": 7}, exited("", 1))
    )
    assert (row.text, row.tool.act, row.tool.failed) == ("pytest", Act.RUN, True)


@pytest.mark.parametrize("call", [("apply_patch", PATCH), ("exec_command", {"cmd": f"apply_patch <<'P'\n{PATCH}\nP"})])
def test_a_patch_gives_its_changes(last, call):
    assert last(asking().call(*call, exited("Success."))).tool.changes == [
        Change("/srv/shop/new.py", "created", new="x = 1"),
        Change("/srv/shop/cart.py", "edited", "keep\nold", "keep\nnew"),
    ]


def test_what_a_script_did_comes_from_events(read):
    ran = {"type": "CommandExecution", "id": "exec-1", "command": ["bash", "-lc", "make"], "exit_code": 2}
    moved = {"a.py": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-1\n+2\n", "move_path": "b.py"}}
    changed = {"type": "FileChange", "id": "exec-2", "changes": moved, "status": "completed"}
    session, output = asking(), "Script completed\nWall time 0.1 seconds\nOutput:\n{}"
    for item in (ran, changed):
        session.call("exec", "await work()", output, [{"type": "item_completed", "item": item}])
    session.call("exec", "tools.update_plan({plan: [{step: 'Test', status: \"pending\"}]})", output)
    _, command, edit, plan = read(session).conversation.rows
    assert (command.text, command.tool.act, command.tool.failed) == ("make", Act.RUN, True)
    assert edit.tool.changes == [Change("/srv/shop/a.py", "deleted"), Change("/srv/shop/b.py", "edited", "1", "2")]
    assert [(todo.text, todo.status) for todo in plan.tool.todos] == [("Test", "pending")]


@pytest.mark.parametrize("summary", [None, "Half done."])
def test_a_compaction_keeps_rows_and_adds_only_its_summary(read, summary):
    session = CodexSession().turn("yes").turn("Use cents.").turn("yes")
    conversation = read(session.compact(user("Use cents."), user("yes"), summary=summary).turn("Go.")).conversation
    (event,) = conversation.compactions
    assert [row.number for row in conversation.context] == [3, 5, 7, 8, 9]
    assert (event.at, event.tokens, len(event.before), event.trigger) == (6, 9_310, 6, "auto")
    assert event.summary.endswith(summary) if summary else event.summary == ""
    assert len(conversation.history()) == 8


def test_an_old_compaction_has_only_a_message_and_a_turn_of_its_own_is_manual(read):
    session = CodexSession().turn("Use cents.").event("task_started").item(assistant("Half done."))
    conversation = read(session.add("compacted", {"message": "Note:\nHalf done."}).event("task_complete")).conversation
    assert texts(conversation.context) == ["Use cents.", "Note:\nHalf done."]
    assert texts(conversation.history()) == texts(conversation.compactions[0].before) == ["Use cents.", "Done."]
    assert conversation.compactions[0].trigger == "manual"


def test_rolled_back_turns_leave_the_context(read):
    session = CodexSession().turn("One.").turn("Two.").turn("Three.").event("thread_rolled_back", num_turns=2)
    conversation = read(session.turn("Four.")).conversation
    assert texts(conversation.context) == texts(conversation.history()) == ["One.", "Done.", "Four.", "Done."]
    assert len(conversation.rows) == 8


def test_a_fork_reads_its_ancestors_up_to_where_it_left_them(read, folder):
    first = CodexSession(paginated=True).turn("One.")
    second = CodexSession(paginated=True, parent=first).turn("Two.")
    third = CodexSession(paginated=True, parent=second).turn("Three.")
    paths = [second.turn("Later.").write(folder), first.turn("Later.").write(folder, "archived_sessions")]
    assert texts(read(third).conversation.context)[::2] == ["One.", "Two.", "Three."]
    assert list(CODEX.side_files(third.write(folder))) == paths
    paths[1].unlink()
    assert texts(read(third).conversation.context)[::2] == ["Two.", "Three."]
    assert first.id in read(third).notices[0]


def test_bad_lines_in_a_forks_parent_are_told(read, folder):
    parent = CodexSession(paginated=True).turn("One.")
    path = parent.write(folder)
    path.write_bytes(parent.data.replace(b'"Done."}]', b'"Do'))
    assert read(CodexSession(paginated=True, parent=parent).turn("Two.")).notices == [
        f"1 line could not be read in {path}, which this session continues."
    ]


def test_a_cycle_of_forks_ends(read, folder):
    other = str(uuid4())
    first = CodexSession(paginated=True, history_base={"thread_id": other, "end_ordinal_exclusive": 99}).turn("One.")
    first.write(folder)
    transcript = read(CodexSession(paginated=True, parent=first, id=other).turn("Two."))
    assert (texts(transcript.conversation.rows)[::2], len(transcript.notices)) == (["One.", "Two."], 1)


def test_a_reverted_thread_is_one_session(read, folder):
    first = CodexSession(paginated=True).turn("One.")
    new = CodexSession(paginated=True, parent=first, id=first.id).turn("Two.").write(folder, suffix=f"_{uuid4()}")
    old = first.turn("Taken back.").write(folder)
    assert (list(CODEX.files()), list(CODEX.side_files(new)), read(new).id) == ([new], [old], first.id)
    assert texts(read(new).conversation.context)[::2] == ["One.", "Two."]


def test_a_subagent_opens_from_its_call_and_its_task_is_not_the_persons(read, folder):
    def turn_id(offset):
        stamp = f"{int(START.timestamp() * 1000) + offset:012x}"
        return f"{stamp[:8]}-{stamp[8:]}-7000-8000-000000000000"

    child = CodexSession(source={"subagent": {"thread_spawn": {}}}, forked_from_id=str(uuid4()))
    transcript = read(child.prompt("Fix the cart.", turn_id(-5)).prompt("Review it.", turn_id(5)))
    assert ([row.said for row in transcript.conversation.rows], transcript.subagent) == (["Fix the cart.", ""], True)
    parent = read(asking().call("spawn_agent", {"message": "Review it."}, json.dumps({"agent_id": child.id})))
    assert CODEX.subagent(parent, parent.conversation.rows[-1]) == transcript.path


def test_packed_rollouts(read, folder, monkeypatch):
    plain = CodexSession().turn("One.", "x" * 2**21).write(folder)
    packed = plain.with_suffix(".jsonl.zst")
    packed.write_bytes(zstandard.compress(plain.read_bytes()))
    assert read(packed).conversation.rows == read(plain).conversation.rows
    assert list(CODEX.files()) == [plain]
    whole, half = packed.read_bytes(), len(plain.read_bytes()) // 2
    packed.write_bytes(zstandard.compress(plain.read_bytes()[:half]) + zstandard.compress(plain.read_bytes()[half:]))
    assert (read(packed).conversation.rows, read(packed).notices) == (read(plain).conversation.rows, [])
    for data in (whole[:-1], whole + b"rubbish"):
        packed.write_bytes(data)
        assert "damaged or cut off" in read(packed).notices[0]
    monkeypatch.setattr(packing, "LARGEST", 2**20)
    with pytest.raises(NinefoldError, match="limit of 1 MiB"):
        read(packed)


def test_another_home_names_and_archived_sessions(tmp_path, monkeypatch, read):
    folder = tmp_path / "elsewhere"
    monkeypatch.setenv("CODEX_HOME", str(folder))
    session = CodexSession().turn("One.")
    path = session.write(folder, "archived_sessions")
    names = [json.dumps({"id": session.id, "thread_name": name}) for name in ("Old", "Rounding")]
    (folder / "session_index.jsonl").write_text("\n".join(names))
    assert run("show", session.id[:8])["title"] == "Rounding"
    assert CODEX.resume(read(path)) == f"codex unarchive {session.id} && codex resume {session.id}"
    assert not CODEX.owns(session.write(folder, "worktrees/shop"))


def test_a_thread_is_live_while_its_lock_is_held(read, folder):
    transcript = read(asking())
    assert not CODEX.is_live(transcript)
    (folder / "thread-writer-locks").mkdir()
    with (folder / "thread-writer-locks" / f"{transcript.id}.lock").open("w") as lock:
        assert not CODEX.is_live(transcript)
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert CODEX.is_live(transcript)


def busy():
    session = asking().item(reasoning("Hm.")).run("cat a.py", "a").call("apply_patch", PATCH, exited("Success."))
    session.call("update_plan", {"plan": [{"step": "Test", "status": "pending"}]}, "Plan updated").reply("Done.")
    session.add("world_state", {"full": True, "state": {"a": {"b": 1}}}).compact(user("Fix the cart."))
    return session.turn("More.").event("thread_rolled_back", num_turns=1).turn("Again.")


def test_rows_keep_their_ids_as_the_file_grows_and_any_two_ends_can_be_read(folder):
    session = busy()
    path, data = session.write(folder), session.data
    ids = [row.id for row in CODEX.read(path, BytesIO(data)).conversation.rows]
    for cut in range(0, len(data), 61):
        start = [row.id for row in CODEX.read(path, BytesIO(data[:cut])).conversation.rows]
        assert start == ids[: len(start)]
        assert CODEX.read(path, BytesIO(data[:cut] + data[-cut:])).id == session.id

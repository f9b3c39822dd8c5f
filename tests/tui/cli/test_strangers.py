"""Files from someone else, bad input, pipes and crashes."""

import json
import os
import re
import shlex
import subprocess
from datetime import date
from pathlib import Path

import pytest

from tests.support.claude_session import ClaudeSession, shop_session
from tests.support.cli import invoke, refusal, run, spawn
from tests.support.codex_session import CodexSession

ESCAPES = "[red]x[/] \x1b]0;title\x07 \x1b[2J \x9b31m \r \u202e"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")
READERS = ["show", "compact", "trim", "export", "log", "audit", "repair", "rollback", "redo", "pin", "drop"]
posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX file names or pipes")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no file or session"),
        (b"", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0", "binary"),
        (b"name,price\nmug,8.95\n", "not a conversation"),
        (b'{"name": "shop"}\n', "not a conversation"),
    ],
)
def test_a_file_that_is_no_session_gets_one_line_and_exit_1(home, content, cause):
    path = home / "talk.jsonl"
    if content is not None:
        path.write_bytes(content)
    for command in READERS:
        assert cause in refusal(command, path)


@posix
def test_a_folder_a_pipe_and_a_name_that_is_not_utf8_are_refused(home):
    run("compact", shop_session(home).path)
    os.mkfifo(home / "pipe")
    assert "not a regular file" in refusal("show", home)
    assert "not a regular file" in refusal("show", home / "pipe")
    assert "not UTF-8" in refusal("show", home / "caf\udce9.jsonl")
    assert "no draft" in refusal("accept", "\udce9")


@posix
@pytest.mark.parametrize("form", [[], ["--json"]])
def test_no_command_prints_an_escape_sequence(home, form):
    name = ESCAPES.replace("/", "")
    session = ClaudeSession(home, project=name, model=ESCAPES, path=home / f"{name}.jsonl")
    session.user(f"Never {ESCAPES}").read(name, ESCAPES).call(ESCAPES, {ESCAPES: ESCAPES}, ESCAPES, error=True)
    session.reply(ESCAPES).compacted(ESCAPES).turn(ESCAPES, ESCAPES).raw({"type": "ai-title", "aiTitle": ESCAPES})
    path = session.path
    lines = [["pin", path, 1, "--note", ESCAPES], ["drop", path, 4], ["export", path, "--format", "markdown"]]
    lines += [[command, path] for command in ("show", "export", "audit", "trim", "repair", "compact")]
    lines += [["show", path, "--message", 3], ["edit", "last", "--section", 1, "--file", "-"], ["diff", "last"]]
    lines += [["accept", "last"], ["rollback", path], ["redo", path], ["log", path]]
    failing = [["show", f"{path}x"], ["show", path, path], ["edit", "last", "--section", 1, "--file", f"{path}x"]]
    for line in lines + failing:
        result = invoke(*line, *form, input=ESCAPES)
        assert (result.exit_code == 0) == (line in lines), result.output
        assert not CONTROL.search((result.stdout_bytes + result.stderr_bytes).decode()), line
    assert run("show", path, "--message", 1)["typed"] == f"Never {ESCAPES}"
    assert "[red]x[/] ␛]0;title␇" in invoke("show", path, "--message", 1).stdout


def claims_to_have_read(session, *paths):
    session.user("Look around")
    for path in paths:
        session.call("Read", {"file_path": str(path)}, "1\told")
    return session.reply("Seen.")


def test_a_session_from_elsewhere_reads_nothing_until_its_project_is_named(home):
    session = ClaudeSession(home, path=home / "Downloads" / "talk.jsonl")
    (session.cwd / "notes.txt").write_text("CANARY")
    claims_to_have_read(session, session.cwd / "notes.txt")
    draft = run("compact", session.path, "--accept")
    assert "CANARY" not in json.dumps([draft, run("compact", draft["session"])])
    assert "--project" in draft["notices"][0]
    assert "CANARY" in json.dumps(run("compact", session.path, "--project", session.cwd))


@posix
def test_even_our_own_session_reads_only_ordinary_files_inside_its_project(home):
    session = ClaudeSession(home)
    project = session.cwd
    for path in (home / "diary.txt", project / ".env", project / "id_rsa", home / "shop-other.txt"):
        path.write_text("CANARY")
    (project / "link.txt").symlink_to(home / "diary.txt")
    (project / "alias.txt").symlink_to(project / ".env")
    (project / "plain.txt").write_text("ORDINARY")
    os.mkfifo(project / "pipe")
    names = ["plain.txt", "../diary.txt", ".env", "id_rsa", "link.txt", "alias.txt", "pipe", home / "shop-other.txt"]
    draft = json.dumps(run("compact", claims_to_have_read(session, *(project / name for name in names)).path))
    assert "ORDINARY" in draft
    assert "CANARY" not in draft


@pytest.mark.parametrize("project", [".", "..", "shop/.."])
def test_the_home_folder_is_no_project(home, project):
    (home / "shop").mkdir()
    (home / "diary.txt").write_text("CANARY")
    session = claims_to_have_read(ClaudeSession(home, project=project), home / "diary.txt")
    assert "CANARY" not in json.dumps(run("compact", session.path))


@pytest.mark.parametrize("folder", ["gift", "gift/subagents"])
def test_a_session_from_elsewhere_is_written_only_beside_itself(home, folder):
    session = ClaudeSession(home, path=home / "Downloads" / folder / "talk.jsonl")
    (home / ".claude" / "plans").mkdir(parents=True)
    (home / ".claude" / "plans" / "mine.md").write_text("CANARY")
    session.user("Hello", sessionId="../../escape", slug="mine").reply("Hello.")
    before = set(home.rglob("*"))
    draft = run("compact", session.path, "--accept")
    new = {path for path in set(home.rglob("*")) - before if path.is_file() and "ninefold.db" not in path.name}
    assert {path.parent for path in new} == {session.path.parent}
    assert "CANARY" not in json.dumps(draft)


@posix
def test_a_link_in_a_strangers_folder_leads_no_write_out_of_it(home):
    path = CodexSession().turn("Hello").write(home / "gift", "sessions/2001/01/01")
    (home / "private").mkdir()
    for year in range(date.today().year - 1, date.today().year + 2):
        (home / "gift" / "sessions" / str(year)).symlink_to(home / "private")
    assert Path(run("compact", path, "--accept")["path"]).parent == path.parent
    assert list((home / "private").iterdir()) == []


def test_a_secret_file_is_neither_attached_nor_quoted(home):
    session = ClaudeSession(home).user("Why does the login fail?").read(".env", "TOKEN=CANARY_ONE")
    session.edit(".env", "CANARY_ONE", "CANARY_TWO").run("cat .env", "Error: TOKEN=CANARY_TWO", error=True)
    session.run("grep -r TOKEN .", "./.env:1:TOKEN=CANARY_TWO").reply("Found it.").compacted("A login.").turn("Go on")
    run("pin", session.id, "2-5")
    lines = [["compact"], ["compact", "--template", "brief"], ["repair", "--replace"], ["audit"], ["pin"]]
    assert "CANARY" not in json.dumps([run(*line, session.id) for line in lines])


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat .env*", "TOKEN=CANARY"),
        ("cat credentials", "CANARY"),
        ("git commit -m 'Ask for credentials' | tail", "ORDINARY"),
        ("git show HEAD:.env", "TOKEN=CANARY"),
        ("Get-Content config\\.dev.vars", "TOKEN=CANARY"),
        ("python -c \"print(open('service-account.json').read())\"", "CANARY"),
        ("git diff", "diff --git a/.env b/.env\n@@ -1 +1 @@\n+TOKEN=CANARY\ndiff --git a/a.py b/a.py\n+ORDINARY"),
    ],
)
def test_a_command_that_prints_a_secret_file_is_withheld(home, command, output):
    session = ClaudeSession(home).user("Look").run(command, output).run("cat .env.example", "SAMPLE").reply("Seen.")
    pins = json.dumps(run("pin", session.id, "2-3"))
    assert "CANARY" not in pins
    assert "SAMPLE" in pins
    assert ("ORDINARY" in pins) == ("ORDINARY" in output)


SECRET_NAMES = (
    ".env~ prod.env.bak secrets.env.local env.local .flaskenv token.json api_key.txt secrets/db.txt .vault-token .s3cfg"
    " terraform.tfstate.backup credentials.db server.key.old"
)
ORDINARY_NAMES = "env.py vite.env.ts tokens.json token.py tokenizer.json secrets/store.go api_keys.py .env.example"


def test_secret_files_are_known_by_their_names_and_their_backups(home):
    session = ClaudeSession(home).user("Look")
    names = f"{SECRET_NAMES} {ORDINARY_NAMES}".split()
    for name in names:
        session.read(name, "CANARY")
    pins = run("pin", session.id, f"2-{len(names) + 1}")
    assert [name for name, pin in zip(names, pins, strict=True) if "CANARY" in pin["text"]] == ORDINARY_NAMES.split()


def test_no_log_holds_a_key_or_conversation_text(home, workspace, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-CANARY")
    session = ClaudeSession(home).turn("Never say CANARY", "CANARY it is.").compacted("CANARY.").turn("CANARY again")
    event = {"hook_event_name": "SessionStart", "source": "compact", "transcript_path": str(session.path)}
    assert "CANARY" in invoke("hooks", "run", input=json.dumps(event)).stdout
    invoke("hooks", "run", input="CANARY {")
    run("compact", session.id, "--accept")
    run("rollback", session.id)
    assert "CANARY" not in str([workspace.store.query("SELECT * FROM operations"), run("log", session.id)])
    ours = {path: path.read_bytes() for path in workspace.store.path.parent.iterdir()}
    assert not any(b"sk-ant" in data for data in ours.values())
    assert [b"CANARY" in data for path, data in ours.items() if path.suffix == ".log"] == [False]
    assert os.name == "nt" or {path.stat().st_mode & 0o777 for path in ours} == {0o600}


def test_a_misspelt_command_is_not_taken_for_a_session(home):
    result = invoke("shwo", "last")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "No such command 'shwo'" in result.stderr
    assert "no sessions yet" in refusal("last")


@posix
@pytest.mark.parametrize("plain", ["", "1"])
def test_a_terminal_gets_our_colours_and_no_other_sequence(home, plain):
    session = ClaudeSession(home).turn(ESCAPES, ESCAPES)
    ours, theirs = os.openpty()
    spawn("show", session.path, stdout=theirs, env=os.environ | {"TERM": "xterm", "NO_COLOR": plain}).communicate()
    shown = os.read(ours, 2**16).decode().replace("\r\n", "\n")
    os.close(ours)
    os.close(theirs)
    text, colours = re.subn(r"\x1b\[\d+m", "", shown)
    assert "␛[2J" in text
    assert not CONTROL.search(text)
    assert bool(colours) != bool(plain)


@posix
@pytest.mark.parametrize("own", [True, False])
@pytest.mark.parametrize("name", ["a; touch OWNED", "$(touch OWNED)", "'`touch OWNED`", "a\ntouch OWNED"])
def test_names_put_no_command_in_the_resume_line_or_the_lead_in(home, name, own):
    session = ClaudeSession(home, project=name, path=None if own else home / name / f"{name}.jsonl")
    session.id = name
    draft = run("compact", session.turn("Hello").path, "--accept")
    assert "OWNED" not in draft["lead_in"]
    for resume in (draft["resume"], run("rollback", session.path)["resume"]):
        script = f'claude() {{ echo "$#"; }}; {resume}'
        assert subprocess.run(["sh", "-c", script], cwd=home, capture_output=True).stdout == b"2\n"
    assert list(home.rglob("OWNED")) == []


@posix
def test_the_lead_ins_command_fetches_a_message_from_any_folder(home, monkeypatch):
    monkeypatch.setenv("NINEFOLD_HOME", str(home / "my store"))
    session = shop_session(home, path=home / "Downloads" / "talk.jsonl")
    command = re.search(r"NINEFOLD_HOME=.* --message", run("compact", session.path)["lead_in"])[0]
    monkeypatch.delenv("NINEFOLD_HOME")
    fetched = subprocess.run(shlex.split(f"env {command} 5"), cwd=session.cwd, capture_output=True)
    assert b"LEDGER_1499" in fetched.stdout


def test_a_crash_names_its_place_but_no_text_or_key(home, monkeypatch):
    def fail(*_):
        raise KeyError("Never touch the public API. sk-ant-not-a-key")

    monkeypatch.setattr("storage.actions.drafting.compact", fail)
    line = refusal("compact", shop_session(home).path)
    assert "KeyError" in line
    assert "actions/review.py:" in line
    assert not re.search("public API|sk-ant", line)


@posix
def test_a_pipe_that_closes_early_ends_it_quietly(home):
    session = ClaudeSession(home).turn("多 " * 100_000)
    with spawn("export", session.path, env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}) as process:
        assert "多".encode() in process.stdout.read(200)
        process.stdout.close()
        assert process.stderr.read() == b""

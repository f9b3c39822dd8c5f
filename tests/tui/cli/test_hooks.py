"""`ninefold hooks`: the settings that it changes, and what the hooks answer."""

import json
import os
import sqlite3
import stat

import pytest

from storage.config import config_file
from tests.support import cli
from tests.support.app import running
from tests.support.claude_session import ClaudeSession, shop_session

RULE = "Never touch the public API."
THEIRS = {"matcher": "auto", "hooks": [{"type": "command", "command": "say compacting"}]}
LAYOUTS = {
    "two spaces": json.dumps({"model": "opus", "hooks": {"PreCompact": [THEIRS], "Stop": []}}, indent=2) + "\n",
    "tabs": json.dumps({"hooks": {"Stop": [THEIRS]}, "env": {"A": "1"}}, indent="\t"),
    "one line": '{"model":"opus","hooks":{"SessionStart":[{"hooks":[]}]}}',
    "windows": '\ufeff{\r\n    "model": "opus"\r\n}\r\n',
    "by hand": '{\n  "allow": ["Bash", "Read"],\n\n  "n": 1.50, "n": 1e3,\n  "name": "caf\\u00e9 \\ud83d 猫"\n}\n\n',
    "empty object": "{}\n",
}


@pytest.fixture
def settings(home):
    (home / ".claude").mkdir(exist_ok=True)
    return home / ".claude" / "settings.json"


def hook(path, moment="after", **fields):
    """What the hook gives the agent."""
    event = {"before": {"hook_event_name": "PreCompact"}, "after": {"hook_event_name": "SessionStart"}}[moment]
    call = {"transcript_path": str(path), "source": "compact"} | event | fields
    result = cli.invoke("hooks", "run", input=json.dumps(call))
    assert (result.exit_code, result.stderr) == (0, "")
    if moment == "after" and result.stdout:
        return json.loads(result.stdout)["hookSpecificOutput"]["additionalContext"]
    return result.stdout


def log():
    return cli.run("hooks", "status")["log"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_uninstalling_gives_back_the_very_bytes(settings, layout):
    original = LAYOUTS[layout].encode()
    settings.write_bytes(original)
    assert cli.run("hooks", "install", "--yes")["changed"]
    installed = settings.read_bytes()
    before, after = json.loads(original), json.loads(installed)
    for event in ("PreCompact", "SessionStart"):
        *theirs, ours = after["hooks"].pop(event)
        assert theirs == before.get("hooks", {}).pop(event, [])
        assert ours["hooks"][0]["command"].endswith(" hooks run || true")
    assert after == {"hooks": {}} | before
    assert layout != "windows" or installed.count(b"\n") == installed.count(b"\r\n")
    assert not cli.run("hooks", "install", "--yes")["changed"]
    assert settings.read_bytes() == installed
    assert cli.run("hooks", "status")["installed"]
    assert cli.run("hooks", "uninstall", "--yes")["changed"]
    assert settings.read_bytes() == original
    assert not cli.run("hooks", "uninstall", "--yes")["changed"]
    assert not cli.run("hooks", "status")["installed"]


@pytest.mark.parametrize("answer", ["n\n", ""])
def test_nothing_is_installed_unasked(settings, answer):
    result = cli.invoke("hooks", "install", input=answer)
    assert result.exit_code == 1
    assert '+    "PreCompact": [' in result.stderr
    assert not settings.exists()


def test_a_project_gets_its_own_local_settings(settings, tmp_path):
    assert cli.invoke("hooks", "install", "--project", tmp_path, input="y\n").exit_code == 0
    places = cli.run("hooks", "status", "--project", tmp_path)["settings"]
    assert [(place["scope"], place["installed"]) for place in places] == [("user", False), ("project", True)]
    assert (tmp_path / ".claude" / "settings.local.json").exists()


def test_what_the_user_added_since_survives_an_uninstall(settings):
    cli.run("hooks", "install", "--yes")
    changed = json.loads(settings.read_bytes())
    own = {"type": "command", "command": "date >> log; ninefold hooks run"}
    changed["hooks"]["PreCompact"][0]["hooks"].append(own)
    settings.write_text(json.dumps(changed))
    cli.run("hooks", "uninstall", "--yes")
    assert json.loads(settings.read_bytes()) == {"hooks": {"PreCompact": [{"matcher": "", "hooks": [own]}]}}


def test_hooks_that_name_another_store_are_reported_and_replaced(settings, monkeypatch, tmp_path):
    cli.run("hooks", "install", "--yes")
    monkeypatch.setenv("NINEFOLD_HOME", str(tmp_path / "my store"))
    assert "install them again" in cli.run("hooks", "status")["settings"][0]["problem"]
    cli.run("hooks", "install", "--yes")
    assert settings.read_text().count("hooks run") == settings.read_text().count("my store") == 2


@pytest.mark.parametrize(
    "content",
    [b'{"a": 1,}', b"// mine\n{}", b"[]", b'{"hooks": []}', b'{"hooks": {"PreCompact": {}}}', "{}".encode("utf-16")],
)
def test_settings_that_cannot_be_parsed_are_left_alone(settings, content):
    settings.write_bytes(content)
    for action in ("install", "uninstall"):
        assert "left alone" in cli.refusal("hooks", action, "--yes")
    assert "cannot be read" in cli.run("hooks", "status")["settings"][0]["problem"]
    assert settings.read_bytes() == content


def test_a_link_stays_a_link_and_permissions_hold(settings, tmp_path):
    real = tmp_path / "dotfiles.json"
    real.write_text("{}")
    real.chmod(0o444)
    settings.symlink_to(real)
    assert "read-only" in cli.invoke("hooks", "install", "--yes").stderr
    assert real.read_text() == "{}"
    real.chmod(0o664)
    cli.run("hooks", "install", "--yes")
    assert settings.is_symlink() and "hooks run" in real.read_text()
    assert stat.S_IMODE(real.stat().st_mode) == 0o664


def test_before_a_compaction_the_session_is_stored_and_rules_are_passed_on(home):
    session = shop_session(home)
    cli.run("pin", session.id, "--note", "Staging is heron-7.")
    instruction = hook(session.path, "before")
    assert RULE in instruction and "Staging is heron-7." in instruction
    original = session.path.read_bytes()
    session.path.unlink()
    cli.run("restore", session.id)
    assert session.path.read_bytes() == original


def test_after_it_come_the_words_of_every_round_the_files_and_a_way_to_fetch(home):
    session = shop_session(home).compacted("Some work.").turn("Now do refunds").compacted("More work.")
    given = hook(session.turn("And vouchers").path)
    for text in (RULE, "Add a changelog entry too", "Now do refunds", "And vouchers", "src/cart.py: edited"):
        assert text in given
    assert f"show {session.id} --message N" in given
    assert "Some work." not in given


def test_a_session_that_we_wrote_is_guarded_with_its_whole_line(home):
    draft = cli.edit(cli.run("compact", shop_session(home).id), 4, "We keep amounts in cents.")
    given = hook(cli.go_on(home, cli.run("accept", draft["draft"])).turn("Now do refunds").path)
    for text in (RULE, "Now run the tests", "We keep amounts in cents.", "Now do refunds", "src/cart.py: edited"):
        assert text in given


def test_under_the_cap_pins_rules_and_the_first_and_last_words_come_first(home):
    session = ClaudeSession(home).turn(f"Build the shop. {RULE}")
    for number in range(300):
        session.edit(f"src/part_{number}.py", "a", "b").turn(f"Step {number}: " + "🛒 go on " * 30)
    cli.run("pin", session.id, "--note", "Staging is heron-7.")
    given = hook(session.path)
    assert 9_000 < len(given.encode("utf-16-le")) // 2 < 10_000
    for text in ("heron-7", "Build the shop", RULE, "Step 299", "part_299.py", "more did not fit"):
        assert text in given


def test_what_was_given_is_neither_given_again_nor_attached(home):
    session = shop_session(home)
    first = hook(session.path)
    payload = {"type": "hook_additional_context", "hookEvent": "SessionStart", "content": [first]}
    session.compacted("Some work.").record("attachment", attachment=payload).turn("Go on")
    second = hook(session.path)
    assert second.count(RULE) == first.count(RULE)
    assert "ninefold-restored" not in json.dumps(cli.run("compact", session.id)["messages"])


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_dropped_message_is_never_given(home, moment):
    session = shop_session(home).turn("Always use the password swordfish.")
    assert "swordfish" in hook(session.path, moment)
    cli.run("drop", session.id, cli.number_of(session.id, "swordfish"))
    given = hook(session.path, moment)
    assert RULE in given and "swordfish" not in given


@pytest.mark.parametrize("how", ["forgotten", "excluded"])
def test_an_unwanted_session_is_guarded_but_not_stored(home, workspace, how):
    session = shop_session(home)
    if how == "forgotten":
        cli.run("sync")
        cli.run("forget", session.id, "--yes")
    else:
        config_file().parent.mkdir(parents=True, exist_ok=True)
        config_file().write_text('exclude = ["shop"]')
    assert RULE in hook(session.path, "before") and RULE in hook(session.path)
    assert [workspace.store.query(f"SELECT * FROM {table}") for table in ("sources", "restorations")] == [[], []]


async def test_history_shows_the_findings_and_what_was_given_back(home, workspace):
    session = shop_session(home)
    given = hook(session.path)
    async with running(workspace, session.compacted("Some work was done.").turn("Go on").path) as user:
        await user.press("h")
        assert f"gave back {len(given):,} characters" in user.screen and RULE[:-1] in user.screen
        await user.press("enter", "3")
        assert "src/cart.py: edited" in user.screen


@pytest.mark.parametrize("data", [b"", b"\xff\x00", b"[]", b'{"hook_event_name": 1}', b"[" * 100_000])
def test_unknown_input_adds_nothing(data):
    result = cli.invoke("hooks", "run", input=data)
    assert (result.exit_code, result.output) == (0, "")
    assert "skipped" in log()[0]


@pytest.mark.parametrize("fields", [{"source": "startup"}, {"agent_id": "a1"}, {"hook_event_name": "Stop"}])
def test_other_events_add_nothing(home, fields):
    assert hook(shop_session(home).path, **fields) == ""


@pytest.mark.parametrize("fault", ["missing", "pipe", "no session", "locked", "config", "bug"])
def test_a_failure_adds_nothing_and_leaves_a_line_without_conversation_text(home, workspace, monkeypatch, fault):
    path = shop_session(home).path
    workspace.store.prepare()
    other = sqlite3.connect(workspace.store.path)
    if fault in ("missing", "pipe"):
        path.unlink()
    if fault == "pipe":
        os.mkfifo(path)
    elif fault == "no session":
        path.write_text(RULE)
    elif fault == "locked":
        other.execute("BEGIN IMMEDIATE")
    elif fault == "config":
        config_file().parent.mkdir(parents=True, exist_ok=True)
        config_file().write_text("= nonsense")
    elif fault == "bug":
        monkeypatch.setattr("storage.actions.guard.Keepsakes", lambda *_: {}[RULE])
    assert hook(path, "before") == hook(path) == ""
    other.close()
    assert ["failed" in line and RULE not in line for line in log()] == [True, True]


@pytest.mark.parametrize("pin", ["heron " * 1_650, "heron " * 6_000, "🎉 " * 9_000], ids=["near", "far", "wide"])
def test_a_pin_past_the_cap_takes_the_room_that_is_left(home, pin):
    session = shop_session(home)
    cli.run("pin", session.id, "--note", f"First {pin} last")
    for moment, room in (("before", 4_950), ("after", 9_900)):
        text = hook(session.path, moment)
        assert room - 300 < len(text.encode("utf-16-le")) // 2 <= room
        assert all(part in text for part in ("First", "characters left out", " last", RULE))

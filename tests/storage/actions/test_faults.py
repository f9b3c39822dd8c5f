"""Full disks, read-only folders, other processes and damaged stores."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from ninefold.compaction.draft import Fate, Options
from ninefold.errors import NinefoldError
from storage.actions import drafting, move, review
from storage.actions.accept import accept
from storage.actions.line import line_notices
from storage.actions.load import load_session
from storage.actions.rollback import rollback
from storage.config import data_folder
from storage.formats.claude_code import ClaudeCode
from storage.store import work
from tests.support.claude_session import shop_session
from tests.support.cli import COMMAND, ROOT, context, invoke, refusal, run, sent, spawn
from tests.support.typist import Typist, linux

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX limits and permissions")


@pytest.fixture
def shop(home):
    return shop_session(home)


def started(workspace, shop):
    return review.start_review(workspace, load_session(workspace, shop.path), Options())


def change_store(sql):
    with closing(sqlite3.connect(data_folder() / "ninefold.db")) as db:
        db.executescript(f"{sql}; PRAGMA wal_checkpoint(TRUNCATE)")


@posix
@pytest.mark.parametrize("room", [0, 40_000, 300_000])
def test_with_no_room_an_accept_fails_cleanly_and_works_later(shop, room):
    """The limit on a file's size stops first the store's index, then its log, then the new session."""
    import resource

    draft = run("trim", shop.turn("ledger " * 60_000).path)
    change_store("SELECT 1")
    limit = resource.RLIMIT_FSIZE, (room, room)
    process = spawn("accept", draft["draft"], preexec_fn=lambda: resource.setrlimit(*limit))
    (line,) = process.communicate()[1].decode().splitlines()
    assert process.returncode == 1
    assert "some space" in line
    assert list(shop.path.parent.iterdir()) == [shop.path]
    assert run("log", shop.id) == []
    assert context(run("accept", draft["draft"])["path"]) == draft["messages"]


@posix
def test_a_read_only_folder_fails_an_accept_but_not_a_rollback(shop):
    bound = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.getuid() == 0)
    if bound and not shutil.which("setpriv"):
        pytest.skip("permissions do not hold for root")

    def read_only(*arguments):
        shop.path.parent.chmod(0o500)
        done = subprocess.run([*bound, *COMMAND, *arguments], cwd=ROOT, capture_output=True, text=True)
        shop.path.parent.chmod(0o700)
        return done

    draft = run("compact", shop.path)["draft"]
    (line,) = read_only("accept", draft).stderr.splitlines()
    assert "cannot be written to: Permission denied" in line
    assert run("log", shop.id) == []
    accepted = run("accept", draft)
    assert f"--resume {shop.id}" in read_only("rollback", shop.id).stdout
    assert Path(accepted["path"]).exists()


def test_several_processes_lose_no_pin_and_accept_a_draft_once(shop):
    pins = [spawn("pin", shop.id, "--note", f"Note {number}") for number in range(4)]
    assert [process.communicate()[1] for process in pins] == [b""] * 4
    assert len(run("pin", shop.id)) == 4
    draft = run("compact", shop.id)["draft"]
    accepts = [spawn("accept", draft) for _ in range(3)]
    errors = sorted(process.communicate()[1] for process in accepts)
    assert [len(error.splitlines()) for error in errors] == [0, 1, 1]
    assert (len(run("log", shop.id)), len(list(shop.path.parent.iterdir()))) == (1, 2)


@linux
def test_two_apps_and_a_hook_at_once_lose_nothing(shop):
    run("compact", shop.id)
    event = {"hook_event_name": "SessionStart", "source": "compact", "transcript_path": str(shop.path)}
    with Typist(shop.path, "ж") as one, Typist(shop.path, "ю", section=4) as other:
        hook = spawn("hooks", "run", stdin=subprocess.PIPE)
        hook.stdin.write(json.dumps(event).encode())
        hook.stdin.flush()
        for typist in [one, other] * 8:
            typist.press()
            typist.pause(0.03)
        assert b"Never touch the public API" in hook.communicate()[0]
        # Both have the same draft open, so it holds one's text or the other's. The line keeps both.
        one.until(lambda _: all(letter * 8 in str(run("compact", shop.id)["sections"]) for letter in "жю"))


@posix
def test_a_slow_command_shows_progress_and_ctrl_c_ends_it_with_one_line(workspace, shop):
    workspace.store.prepare()
    ours, theirs = os.openpty()
    with closing(sqlite3.connect(workspace.store.path)) as other, os.fdopen(ours, "rb", buffering=0) as terminal:
        other.execute("BEGIN IMMEDIATE")  # The command has to wait for this.
        process, shown = spawn("trim", shop.id, stderr=theirs, env=os.environ | {"TERM": "xterm"}), b""
        while b"Trimming" not in shown:
            shown += terminal.read(999)
        process.send_signal(signal.SIGINT)
        other.rollback()
        assert (process.communicate()[0], process.returncode) == (b"", 130)
        while not shown.endswith(b"\n"):
            shown += terminal.read(999)
    os.close(theirs)
    assert shown.rpartition(b"\x1b[K")[2] == b"ninefold: Stopped.\r\n"


@posix
@pytest.mark.parametrize(("step", "written"), [("validate", False), ("settle", True)])
def test_ctrl_c_stops_an_accept_wholly_or_not_at_all(shop, monkeypatch, step, written):
    draft, real = run("compact", shop.id)["draft"], getattr(move, step)
    monkeypatch.setattr(move, step, lambda *arguments: signal.raise_signal(signal.SIGINT) or real(*arguments))
    assert invoke("accept", draft).exit_code == (0 if written else 130)
    assert len(run("log", shop.id)) == len(list(shop.path.parent.iterdir())) - 1 == written


def test_an_action_that_another_overtakes_writes_nothing(workspace, shop, monkeypatch):
    first, second = started(workspace, shop), started(workspace, shop)

    def overtaken(messages):
        monkeypatch.setattr(move, "validate", lambda messages: None)
        accept(workspace, second.id)

    monkeypatch.setattr(move, "validate", overtaken)
    with pytest.raises(NinefoldError, match="Another ninefold"):
        accept(workspace, first.id)
    assert (len(run("log", shop.id)), len(list(shop.path.parent.iterdir()))) == (1, 2)
    assert workspace.store.query("SELECT count(*) FROM sources") == [(2,)]


def test_an_edit_from_another_window_is_kept_as_a_version(workspace, shop):
    one = started(workspace, shop)
    other = review.open_review(workspace, one.id)
    other.edit(1, "From the other window.")
    one.edit(1, "From this window.")
    (version,) = work.versions_of(workspace.store, one.id)
    assert version.draft.sections[0].text == "From the other window."


def test_a_turn_that_lands_in_the_middle_of_an_accept_is_flagged_and_not_lost(workspace, shop, monkeypatch):
    draft = started(workspace, shop)
    monkeypatch.setattr(move, "validate", lambda messages: shop.turn("Just in time"))
    new = load_session(workspace, accept(workspace, draft.id, known=draft.session).path)
    assert "gained 2 messages" in line_notices(workspace, new)[0]
    assert "Just in time" in sent(rollback(workspace, new).path)


def test_a_record_that_was_half_written_during_the_preview_makes_it_stale(shop):
    whole = shop.user("A long last prompt").path.read_bytes()
    shop.path.write_bytes(whole[:-60])
    draft = run("compact", shop.id)["draft"]
    shop.path.write_bytes(whole)
    assert "stale" in refusal("accept", draft)
    assert "A long last prompt" in sent(run("accept", draft, "--refresh")["path"])


def test_drafting_parsing_and_copying_leave_the_store_open_to_others(workspace, shop, monkeypatch):
    workspace.store.prepare()
    probed = set()

    def probing(owner, name):
        def probe(*arguments):
            with closing(sqlite3.connect(workspace.store.path, timeout=0)) as other:
                other.execute("BEGIN IMMEDIATE")
            probed.add(name)
            return slow(*arguments)

        slow = getattr(owner, name)
        monkeypatch.setattr(owner, name, probe)

    probing(drafting, "compact")
    for name in ("read", "successor", "hand_over"):
        probing(ClaudeCode, name)
    draft = started(workspace, shop)
    draft.decide(draft.session.conversation.rows[:1], Fate.DROPPED)
    accept(workspace, draft.id)
    rollback(workspace, draft.session)
    assert probed == {"compact", "read", "successor", "hand_over"}


def test_a_rollback_reads_each_file_once(workspace, shop, monkeypatch):
    outcome = accept(workspace, started(workspace, shop).id)
    paths, read = [], ClaudeCode.read
    monkeypatch.setattr(ClaudeCode, "read", lambda self, path, stream: paths.append(path) or read(self, path, stream))
    rollback(workspace, load_session(workspace, shop.path))
    assert paths == [shop.path, outcome.path]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(b"not a database" * 100), "move it aside"),
        (lambda path: path.write_bytes(path.read_bytes()[:5_000]), "move it aside"),
        (lambda path: change_store("UPDATE operations SET body = '{'"), "damaged record"),
        (lambda path: change_store("PRAGMA user_version = 999"), "newer ninefold"),
    ],
)
def test_a_damaged_or_newer_store_is_named_and_left_as_it_is(shop, damage, cause):
    process = spawn("compact", shop.path, "--accept")
    process.communicate()
    path = data_folder() / "ninefold.db"
    damage(path)
    damaged = path.read_bytes()
    for line in (["rollback", shop.path], ["log", shop.path], ["accept", "last"]):
        assert cause in refusal(*line)
    assert path.read_bytes() == damaged
    assert len(list(shop.path.parent.iterdir())) == 2

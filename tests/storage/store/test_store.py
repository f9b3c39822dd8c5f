import os
import random
import shutil
import sqlite3
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from storage.config import data_folder
from storage.store.database import SCHEMA, Store
from tests.support.claude_session import ClaudeSession, shop_session
from tests.support.cli import COMMAND, ROOT, invoke, refusal, run

COMMANDS = (["list"], ["sync"], ["search", "cart"], ["restore", "--all"], ["forget", "last", "--yes"])


@pytest.fixture
def path():
    return data_folder() / "ninefold.db"


def change(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(sql)


def test_the_store_and_its_log_are_private_whatever_the_umask(home, workspace, path):
    shop_session(home)
    earlier = os.umask(0)
    try:
        workspace.store.prepare()  # Its connection keeps the log in being.
        run("sync")
    finally:
        os.umask(earlier)
    modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in (path.parent, *path.parent.iterdir())}
    assert modes == {"ninefold": 0o700, "ninefold.db": 0o600, "ninefold.db-wal": 0o600, "ninefold.db-shm": 0o600}


@pytest.mark.parametrize("in_use", [False, True])
def test_it_can_be_read_from_a_sandbox_that_cannot_write(home, workspace, path, in_use):
    def sandboxed(*command):
        script = 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && exec "$@"'
        line = ["unshare", "-rm", "sh", "-c", script, path.parent, *command]
        return subprocess.run(line, cwd=ROOT, capture_output=True, text=True)

    session = shop_session(home)
    if in_use:
        workspace.store.prepare()
    run("sync")
    if not shutil.which("unshare") or sandboxed("true").returncode:
        pytest.skip("This system cannot mount a folder read-only.")
    session.path.unlink()
    ClaudeSession(home).turn("Not stored yet")
    assert "Fix the rounding" in sandboxed(*COMMAND, "show", session.id, "--message", "1").stdout
    found = sandboxed(*COMMAND, "search", "changelog")
    assert "Add a changelog" in found.stdout
    assert "latest changes are left out" in found.stderr


def test_many_can_create_it_at_once(tmp_path):
    def version(path):
        with closing(Store(path)) as store:
            store.prepare()
            return store.query("PRAGMA user_version")

    with ThreadPoolExecutor(6) as pool:
        paths = [tmp_path / f"{attempt}.db" for attempt in range(8) for _ in range(6)]
        assert list(pool.map(version, paths)) == [[(SCHEMA,)]] * len(paths)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(b"not a database" * 100), "move it aside"),
        (lambda path: change(path, "DROP TABLE forgotten"), "move it aside"),
        (lambda path: change(path, "PRAGMA user_version = 0"), "another program's database"),
        (lambda path: change(path, "PRAGMA user_version = 999"), "newer ninefold"),
    ],
)
def test_a_store_that_cannot_be_used_is_left_as_it_is(home, path, damage, cause):
    shop_session(home)
    run("sync")
    damage(path)
    damaged = path.read_bytes()
    for command in COMMANDS:
        assert cause in refusal(*command)
    assert path.read_bytes() == damaged


def test_damage_anywhere_gives_a_clear_line_and_never_a_wrong_file(home, path):
    session = shop_session(home)
    data = session.path.read_bytes()
    run("sync")
    sound, chance, refused = path.read_bytes(), random.Random(3), 0
    used = [place for place, byte in enumerate(sound) if byte]
    for _ in range(60):
        shutil.rmtree(path.parent)
        path.parent.mkdir()
        place = chance.choice(used)
        path.write_bytes(sound[:place] + chance.randbytes(8) + sound[place + 8 :])
        session.path.unlink(missing_ok=True)
        for command in (["list"], ["search", "cart"], ["restore", session.path]):
            result = invoke(*command)
            assert "unexpected" not in result.stderr
            refused += result.exit_code
        assert result.exit_code or session.path.read_bytes() == data
    assert refused > 10


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE page_texts SET data = x'00'",
        "DELETE FROM page_terms_data WHERE id > 10",
        "UPDATE page_terms_data SET block = x'00000001ff7f7f' WHERE id = 10",
    ],
)
def test_the_list_and_the_index_are_rebuilt_from_the_copies_alone(home, path, damage):
    shop_session(home).compacted("Summary").turn("On")
    run("sync")
    shutil.rmtree(home / ".claude")
    listed, hits = run("list"), run("search", "changelog")
    change(path, damage)
    assert "sync --rebuild" in refusal("search", "changelog")
    run("sync", "--rebuild")
    assert (run("list"), run("search", "changelog")) == (listed, hits)


def test_a_damaged_copy_is_stored_again_while_its_file_is_there(home, path):
    session = shop_session(home)
    data = session.path.read_bytes()
    run("sync")
    change(path, "UPDATE chunks SET data = x'00'")
    assert invoke("sync", "--rebuild").stderr.count("is damaged. Its file is stored again.") == 1
    session.path.unlink()
    run("restore", session.id)
    assert session.path.read_bytes() == data


def test_a_damaged_copy_does_not_stop_the_others_from_being_restored(home, path):
    sessions = [ClaudeSession(home).turn("Hello") for _ in range(3)]
    run("sync")
    change(path, "UPDATE chunks SET data = x'00' WHERE source = 1")
    shutil.rmtree(home / ".claude")
    result = invoke("restore", "--all")
    assert result.exit_code == 1
    assert "1 session could not be restored" in result.stderr
    assert sum(session.path.exists() for session in sessions) == 2

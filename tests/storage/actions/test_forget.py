import shutil
import sqlite3
from contextlib import closing

import pytest
import zstandard

from storage.actions.sync import sync_session
from storage.config import config_file
from storage.store import restorations
from storage.store.database import Store
from tests.support.claude_session import ClaudeSession, shop_session
from tests.support.cli import edit, invoke, refusal, run
from tests.support.codex_session import CodexSession

SECRET = "zqxjkvwplum"
FRAME = b"\x28\xb5\x2f\xfd"


def traces(store):
    """Whether the secret is in the store's files, plainly or in a small compressed frame, even in free space."""
    data = b"".join(path.read_bytes() for path in store.path.parent.glob(f"{store.path.name}*"))
    for piece in data.split(FRAME)[1:]:
        try:
            data += zstandard.ZstdDecompressor().decompressobj().decompress(FRAME + piece)
        except zstandard.ZstdError:
            continue
    return SECRET[2:].encode() in data  # FTS5 leaves out the start that a word shares with the one before it.


def test_nothing_of_the_line_is_left_in_the_file_or_its_log(home, workspace):
    other = ClaudeSession(home).turn("Water the ferns")
    session = shop_session(home).turn(f"The password is {SECRET}")
    side = session.path.with_suffix("") / "tool-results" / "out.txt"
    side.parent.mkdir(parents=True)
    side.write_text(SECRET)
    run("sync")
    store = workspace.store
    restorations.record(store, str(session.path), session.path, 3, SECRET)  # This connection keeps the log in use.
    run("pin", session.id, 1)
    draft = run("compact", session.id)
    edit(draft, 4, f"Decided on {SECRET}")
    made = run("accept", draft["draft"])
    ClaudeSession(home, path=made["path"]).turn(f"Still {SECRET}")
    run("compact", made["session"])
    run("sync")
    assert traces(store)

    result = run("forget", made["session"], "--yes")
    assert {each["session"] for each in result["forgotten"]} == {session.id, made["session"]}
    assert not traces(store)
    for table in ("drafts", "draft_versions", "choices", "operations", "restorations", "side_files"):
        assert store.query(f"SELECT * FROM {table}") == []
    assert store.query("SELECT path FROM sources") == [(str(other.path),)]

    session.turn(f"Again {SECRET}")
    assert not sync_session(workspace, session.path)
    assert run("sync")["stored"] == 0
    assert run("search", SECRET) == []
    assert not traces(store)
    assert (
        [entry["session"] for entry in run("list")] == [hit["session"] for hit in run("search", "ferns")] == [other.id]
    )
    assert SECRET in session.path.read_text() and side.exists()


def test_words_that_an_earlier_version_had_go_too(home, workspace):
    session = ClaudeSession(home).turn("Hello")
    clean = session.path.read_bytes()
    session.turn(SECRET)
    run("sync")
    session.path.write_bytes(clean)
    run("sync")
    run("forget", session.id, "--yes")
    assert not traces(workspace.store)


def test_it_lists_the_line_and_asks(home):
    session = shop_session(home)
    run("sync")
    for answer in ("n\n", "\n", ""):
        result = invoke("forget", session.id, input=answer)
        assert result.exit_code == 1
        assert str(session.path) in result.stderr
        assert run("search", "changelog")
    assert "own files remain" in invoke("forget", session.id, input="y\n").stdout
    assert run("search", "changelog") == []


def test_it_can_be_stored_again_on_request(home):
    session = shop_session(home)
    run("forget", session.id, "--yes")
    assert run("list") == []
    run("forget", session.id, "--undo")
    assert run("search", "changelog")


def test_a_forgotten_session_stays_so_when_its_agent_moves_it(home):
    session = CodexSession().turn(SECRET)
    path = session.write(home / ".codex")
    run("forget", session.id, "--yes")
    path.unlink()
    session.write(home / ".codex", "archived_sessions")
    assert run("sync")["stored"] == 0


def test_a_fork_goes_with_its_parent_but_not_the_other_way(home, workspace):
    parent = CodexSession(paginated=True).turn(SECRET)
    forks = [CodexSession(paginated=True, parent=parent).turn("Another way") for _ in range(2)]
    for session in (parent, *forks):
        session.write(home / ".codex")
    run("sync")
    run("forget", forks[0].id, "--yes")
    assert {entry["session"] for entry in run("list")} == {parent.id, forks[1].id}
    run("forget", parent.id, "--yes")
    assert run("sync")["stored"] == 0
    assert not traces(workspace.store)


def test_a_subagent_kept_among_the_sessions_goes_too(home, workspace):
    session = ClaudeSession(home).user("Delegate").call("Task", {"prompt": "Look"}, "Done. agentId: a1b2c3")
    ClaudeSession(home, path=session.path.with_name("agent-a1b2c3.jsonl")).user(SECRET, isSidechain=True)
    assert run("search", SECRET)
    run("forget", session.id, "--yes")
    assert run("search", SECRET) == []
    assert not traces(workspace.store)


def test_it_says_so_if_a_reader_keeps_the_text_in_the_log(home, monkeypatch):
    session = shop_session(home)
    store = run("sync")["store"]
    start = Store.__init__
    monkeypatch.setattr(Store, "__init__", lambda self, path, patience: start(self, path, 0.05))
    with closing(sqlite3.connect(store)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM sources").fetchall()
        result = invoke("forget", session.id, "--yes")
    assert result.exit_code == 1
    assert "log still holds the text" in result.stderr


def test_a_copy_that_sqlite_left_in_free_space_goes_too(home, workspace):
    session = shop_session(home)
    run("sync")
    with closing(sqlite3.connect(workspace.store.path)) as connection:
        connection.executescript(f"""
            PRAGMA secure_delete = OFF; CREATE TABLE other (text);
            INSERT INTO other VALUES ('{SECRET} and more'), ('stays'); DELETE FROM other WHERE rowid = 1
        """)
    assert traces(workspace.store)
    run("forget", session.id, "--yes")
    assert not traces(workspace.store)


def test_what_was_stored_before_its_project_was_excluded_can_be_erased(home, workspace):
    for project in ("secret", "secret/inner"):
        ClaudeSession(home, project).turn(SECRET)
    kept = ClaudeSession(home).turn("Water the ferns")
    run("sync")
    assert "no session of an excluded" in refusal("forget", "--excluded", "--yes")
    config_file().parent.mkdir(parents=True, exist_ok=True)
    config_file().write_text('exclude = ["secret"]')
    assert len(run("forget", "--excluded", "--yes")["forgotten"]) == 2
    assert not traces(workspace.store)
    assert [hit["session"] for hit in run("search", "ferns")] == [kept.id]


@pytest.mark.parametrize("how", ["by a hook", "by a draft", "and rebuilt", "and emptied"])
def test_an_excluded_session_is_erased_however_it_was_stored(home, workspace, how):
    session = ClaudeSession(home, "secret").turn(SECRET)
    if how == "by a hook":
        sync_session(workspace, session.path)
    else:
        run("compact", session.id) if how == "by a draft" else run("sync")
    if how == "and emptied":
        session.path.write_bytes(b"")
        run("sync")
    config_file().parent.mkdir(parents=True, exist_ok=True)
    config_file().write_text('exclude = ["secret"]')
    if how == "and rebuilt":
        run("sync", "--rebuild")
    assert traces(workspace.store)
    run("forget", "--excluded", "--yes")
    assert not traces(workspace.store)


def test_a_fork_that_no_sync_has_seen_does_not_bring_its_parent_back(home, workspace):
    parent = CodexSession(paginated=True).turn(SECRET)
    before, after = (CodexSession(paginated=True, parent=parent).turn("Another way") for _ in range(2))
    for session in (parent, before):
        session.write(home / ".codex")
    run("compact", before.id)
    assert {each["session"] for each in run("forget", parent.id, "--yes")["forgotten"]} == {parent.id, before.id}
    after.write(home / ".codex")
    assert run("list") == run("search", SECRET) == []
    assert not traces(workspace.store)
    assert parent.id in refusal("forget", before.id, "--undo")
    run("forget", parent.id, "--undo")
    assert {entry["session"] for entry in run("list")} == {parent.id, after.id}


def test_pins_made_before_a_session_was_moved_go_too(home, workspace):
    session = CodexSession().turn(SECRET)
    path = session.write(home / ".codex")
    run("pin", session.id, 1)
    path.unlink()
    session.write(home / ".codex", "archived_sessions")
    assert traces(workspace.store)
    run("forget", session.id, "--yes")
    assert not traces(workspace.store)


def test_searching_a_forgotten_session_says_why_it_cannot(home):
    session = shop_session(home)
    run("forget", session.id, "--yes")
    assert "forgotten or excluded" in refusal("search", "rounding", "--session", session.id)


def test_the_subagent_of_a_deleted_session_goes_too(home, workspace):
    session = ClaudeSession(home).user("Delegate").call("Task", {"prompt": "Look"}, "Done. agentId: a1b2c3")
    ClaudeSession(home, path=session.path.with_name("agent-a1b2c3.jsonl")).user(SECRET, isSidechain=True)
    run("sync")
    shutil.rmtree(home / ".claude")
    run("forget", session.id, "--yes")
    assert not traces(workspace.store)


@pytest.mark.parametrize("deleted", [False, True])
def test_subagents_go_at_any_depth_but_not_a_session_that_a_call_only_names(home, workspace, deleted):
    other = CodexSession().turn("Water the ferns")
    inner, outer = (CodexSession(source={"subagent": {}}).turn(SECRET) for _ in range(2))
    session = CodexSession().prompt("Delegate")
    for caller, called in ((session, outer), (outer, inner), (session, other)):
        caller.call("spawn_agent", {"message": "Look"}, f'{{"agent_id": "{called.id}"}}')
    for each in (other, inner, outer, session):
        each.write(home / ".codex")
    run("sync")
    if deleted:
        shutil.rmtree(home / ".codex")
    run("forget", session.id, "--yes")
    assert not traces(workspace.store)
    assert run("search", "ferns")
    if not deleted:
        run("forget", session.id, "--undo")
        assert {hit["session"] for hit in run("search", SECRET)} == {inner.id, outer.id}

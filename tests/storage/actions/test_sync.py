import json
import random
import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pytest
import zstandard

from storage.actions import sync as syncing
from storage.actions import workers
from storage.actions.sync import sync_session
from storage.config import config_file
from storage.store import sources
from storage.workspace import open_workspace
from tests.support.claude_session import ClaudeSession, shop_session
from tests.support.cli import invoke, refusal, run, spawn
from tests.support.codex_session import CodexSession


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def with_side_files(session):
    folder = session.path.with_suffix("")
    (folder / "tool-results").mkdir(parents=True)
    (folder / "tool-results" / "long.txt").write_bytes(b"\xff\x00 not text \r\n")
    (folder / "tool-results" / "empty.txt").touch()
    return session


def exclude(*patterns):
    config_file().parent.mkdir(parents=True, exist_ok=True)
    config_file().write_text(f"exclude = {json.dumps(patterns)}")


@pytest.mark.parametrize("small", [2**24, 0], ids=["in this process", "in workers"])
def test_every_file_restores_byte_for_byte(home, monkeypatch, small):
    monkeypatch.setattr(syncing, "SMALL", small)
    with with_side_files(shop_session(home)).path.open("ab") as file:
        file.write(b'{"torn": "\xe4\xb8')
    ClaudeSession(home).path.write_bytes(b"\x00 no session at all")
    parent = CodexSession(paginated=True).turn("Start the ledger")
    parent.write(home / ".codex")
    CodexSession(paginated=True, parent=parent).turn("Try another way").write(home / ".codex")
    plain = CodexSession().turn("Pack me").write(home / ".codex")
    plain.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(plain.read_bytes()))
    plain.unlink()
    before = files_under(home / ".claude") | files_under(home / ".codex")
    assert run("sync")["stored"] == 5
    shutil.rmtree(home / ".claude")
    shutil.rmtree(home / ".codex")

    assert [entry["gone"] for entry in run("list")] == [True] * 4
    run("restore", "--all")
    assert files_under(home / ".claude") | files_under(home / ".codex") == before


def test_a_fork_is_restored_with_the_files_that_it_needs(home):
    parent = CodexSession(paginated=True).turn("Start the ledger")
    fork = CodexSession(paginated=True, parent=parent).turn("Try another way")
    paths = [session.write(home / ".codex") for session in (parent, fork)]
    run("sync")
    shutil.rmtree(home / ".codex")
    assert run("restore", fork.id)["files"] == list(map(str, paths))


def test_a_session_whose_file_is_gone_still_opens(home):
    session = shop_session(home)
    run("sync")
    shown = run("show", session.id)
    session.path.unlink()
    assert run("show", session.id[:8]) == run("show", "last") == shown


def test_restoring_overwrites_nothing(home):
    session = with_side_files(shop_session(home))
    run("sync")
    session.turn("One more thing")
    before = files_under(home / ".claude")
    assert "already exists" in refusal("restore", session.id)
    side = session.path.with_suffix("") / "tool-results" / "long.txt"
    side.unlink()
    assert run("restore", session.id)["files"] == [str(side)]
    assert files_under(home / ".claude") == before


def test_a_rewritten_file_keeps_its_earlier_version(home, tmp_path):
    session = shop_session(home)
    whole = session.path.read_bytes()
    run("sync")
    shortened = b"".join(whole.splitlines(keepends=True)[:3])
    for data in (shortened, b""):
        session.path.write_bytes(data)
        assert "earlier version is kept" in invoke("sync").stderr
    assert run("search", "changelog") == []
    run("restore", session.id, "--version", 1, "--to", tmp_path / "first.jsonl")
    assert (tmp_path / "first.jsonl").read_bytes() == whole
    session.path.unlink()
    assert run("restore", session.id)["versions"] == 3
    assert session.path.read_bytes() == shortened
    assert "no version 4" in refusal("restore", session.id, "--version", 4)


def test_growth_stores_only_new_bytes_and_indexes_only_the_last_page(home, workspace):
    session = ClaudeSession(home).user("Count the stock")
    for step in range(16):
        session.run(f"count {step}", f"shelf{step} " * 5_000)
    run("sync")
    size = session.path.stat().st_size
    pages = workspace.store.query("SELECT id FROM pages ORDER BY first")
    assert run("sync")["stored"] == 0
    session.turn("And the cellar")
    assert run("sync")["stored"] == 1
    assert workspace.store.query("SELECT start FROM chunks") == [(0,), (size,)]
    assert len(pages) > 3
    assert workspace.store.query("SELECT id FROM pages ORDER BY first")[: len(pages) - 1] == pages[:-1]
    assert len(run("search", "cellar")) == len(run("search", "shelf7")) == 1


def test_a_side_file_that_comes_later_is_stored(home, workspace):
    session = shop_session(home)
    run("sync")
    with_side_files(session)
    assert run("sync")["stored"] == 1
    assert len(sources.side_files(workspace.store, session.path)) == 2


def test_what_a_hook_stored_is_indexed_after_the_file_has_gone(home, workspace):
    session = shop_session(home)
    assert sync_session(workspace, session.path)
    session.path.unlink()
    assert [entry["session"] for entry in run("list")] == [session.id]
    assert [hit["session"] for hit in run("search", "changelog")] == [session.id]


def test_a_session_that_its_agent_moved_is_listed_once(home):
    session = CodexSession().turn("Archive me")
    path = session.write(home / ".codex")
    run("sync")
    path.unlink()
    path = session.write(home / ".codex", "archived_sessions")
    assert [(hit["path"]) for hit in run("search", "archive")] == [str(path)]
    path.unlink()
    assert [entry["path"] for entry in run("list")] == [str(path)]


@pytest.mark.parametrize("pattern", ["secret", "~/secret", "~/secret/", "*/sec*"])
def test_an_excluded_project_is_never_stored_or_listed(home, pattern):
    exclude(pattern)
    hidden = [ClaudeSession(home, project).turn("The merger") for project in ("secret", "secret/inner")]
    kept = ClaudeSession(home, "shop").turn("The mergesort")
    workspace = open_workspace()
    assert not sync_session(workspace, hidden[0].path)
    assert [entry["session"] for entry in run("list")] == [kept.id]
    assert [hit["session"] for hit in run("search", "merge")] == [kept.id]
    assert list(sources.stored_files(workspace.store)) == [str(kept.path)]
    workspace.store.close()


def test_only_the_first_run_says_where_the_copies_are(home, workspace):
    session = shop_session(home)
    assert str(workspace.store.path) in invoke("sync").stderr
    session.turn("More")
    assert invoke("sync").stderr == ""


def test_a_file_that_cannot_be_read_costs_only_itself(home, monkeypatch):
    bad, good = (ClaudeSession(home).turn("Weigh the apples") for _ in range(2))
    keep_file = sources.keep_file

    def failing(store, path, *rest):
        if path == bad.path:
            raise PermissionError(13, "Permission denied")
        keep_file(store, path, *rest)

    monkeypatch.setattr(sources, "keep_file", failing)
    result = invoke("sync", "--json")
    assert (result.exit_code, result.stderr.splitlines()[-1]) == (
        1,
        "ninefold: 1 session could not be stored. The next sync tries again.",
    )
    assert json.loads(result.stdout)["problems"] == [f"{bad.path} was passed over: Permission denied"]
    assert [hit["session"] for hit in run("search", "apples")] == [good.id]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_sync_goes_on_where_it_stopped(home, workspace, how):
    words = " ".join(f"word{number}" for number in range(60_000))
    for _ in range(36):
        ClaudeSession(home).user("Read the dictionary").run("cat words", words)
    process = spawn("sync")
    while process.poll() is None and not (workspace.store.path.exists() and workspace.store.path.stat().st_size > 9999):
        time.sleep(0.005)
    process.send_signal(how)
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode
    assert run("sync")["stored"] > 0
    assert len(run("search", "dictionary")) == 36
    assert workspace.store.query("PRAGMA integrity_check") == [("ok",)]


def test_threads_that_store_a_growing_file_at_once_agree(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "CHUNK", 64)
    data = random.Random(1).randbytes(5_000)
    workspace.store.prepare()

    def keep(size):
        kept = sources.keep(workspace.store, tmp_path / "file", "messages", "id", BytesIO(data[:size]))
        stored = sources.stored_bytes(workspace.store, kept).read()
        workspace.store.close()
        return stored == data[:size]

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(keep, [512, 512, 1_000, 3_000, 3_000, 5_000, 5_000, 5_000]))


def test_a_file_that_ends_its_worker_costs_only_itself(home, monkeypatch):
    good = ClaudeSession(home).turn("Weigh the apples")
    for _ in range(3):
        ClaudeSession(home, "fatal").turn("Too much")
    script = "import os; from storage.actions import keep; real = keep.keep\n"
    script += "keep.keep = lambda at, file: os._exit(9) if '-fatal/' in file.path else real(at, file); keep.serve()"
    monkeypatch.setattr(workers, "COMMAND", [sys.executable, "-c", script])
    monkeypatch.setattr(syncing, "SMALL", 0)
    report = json.loads(invoke("sync", "--json").stdout)
    assert (report["stored"], len(report["problems"])) == (1, 3)
    assert list(sources.stored_files(open_workspace().store)) == [str(good.path)]


def test_it_says_what_is_stored_but_cannot_be_searched(home):
    ClaudeSession(home).path.touch()
    ClaudeSession(home).raw({"type": "summary", "summary": "Elsewhere", "leafUuid": "x"})
    binary, torn = ClaudeSession(home).path, ClaudeSession(home).turn("Hello").path
    binary.write_bytes(b"\x00\x01")
    torn.write_bytes(torn.read_bytes() + b'{"half\n')
    assert set(invoke("sync").stderr.splitlines()[1:]) == {
        f"{binary} is stored, but cannot be listed or searched. It is a binary file.",
        f"{torn} is stored, but 1 line of it cannot be read or searched.",
    }


def test_a_subagent_that_worked_in_an_excluded_project_is_not_stored(home, workspace):
    exclude("secret")
    session = ClaudeSession(home).turn("Delegate")
    path = session.path.with_suffix("") / "subagents" / "agent-a1b2.jsonl"
    ClaudeSession(home, "secret", path=path).user("The merger", isSidechain=True)
    run("sync")
    assert list(sources.stored_files(workspace.store)) == [str(session.path)]
    assert run("sync")["stored"] == 0


def test_a_stub_with_the_same_id_does_not_hide_the_session(home):
    session = ClaudeSession(home).turn("The real work")
    for project in ("-a", "-z"):
        stub = ClaudeSession(home, path=session.path.parents[1] / project / session.path.name)
        stub.raw({"type": "ai-title", "aiTitle": "Stub", "sessionId": session.id})
    assert run("show", session.id)["title"] == "The real work"
    run("sync")
    session.path.unlink()
    assert [entry["path"] for entry in run("list")] == [str(session.path)]
    assert [restored["path"] for restored in run("restore", "--all")] == [str(session.path)]


@pytest.mark.parametrize("pattern", ["~/clients", "~/clients/sh*"])
def test_a_project_can_be_excluded_through_a_link(home, pattern):
    ClaudeSession(home.resolve(), "disk/shop").turn("The merger")
    (home / "clients").symlink_to(home / "disk")
    exclude(pattern)
    assert run("sync")["stored"] == 0


def test_a_shorter_file_with_the_same_id_does_not_hide_a_deleted_session(home):
    session = shop_session(home)
    run("sync")
    data = session.path.read_bytes()
    ClaudeSession(home, "other", path=session.path.parent.with_name("other") / session.path.name).turn("Go on")
    session.path.unlink()
    assert [hit["path"] for hit in run("search", "changelog")] == [str(session.path)]
    run("restore", "--all")
    assert session.path.read_bytes() == data


@pytest.mark.parametrize("how", ["archived", "packed"])
def test_a_session_that_its_agent_moves_keeps_its_pins_drops_and_log(home, how):
    session = CodexSession().turn("Staging is heron-7").turn("The merger").prompt("List them")
    session.run("ls", "\n".join(f"file {number}" for number in range(4000))).reply("Listed.")
    path = session.write(home / ".codex")
    run("pin", session.id, 1)
    run("drop", session.id, 3)
    run("accept", run("compact", session.id)["draft"])
    pins, log = run("pin", session.id), run("log", session.id)
    if how == "archived":
        session.write(home / ".codex", "archived_sessions")
    else:
        path.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(session.data))
    path.unlink()
    assert run("pin", session.id) == pins
    assert len(run("log", session.id)) == len(log) == 1
    draft = run("compact", session.id)
    assert "merger" not in json.dumps(draft["messages"])
    made = run("accept", draft["draft"])
    assert run("rollback", made["session"])["path"] == run("show", session.id)["path"] != str(path)


def test_a_file_with_only_a_title_is_excluded_with_its_project(home, workspace):
    exclude("secret")
    stubs = {}
    for project in ("secret", "shop"):
        ClaudeSession(home, project).turn("Hello")
        stubs[project] = ClaudeSession(home, project).raw({"type": "summary", "summary": "The merger", "leafUuid": "a"})
    run("sync")
    assert [project for project, stub in stubs.items() if sources.latest(workspace.store, stub.path)] == ["shop"]
    exclude("shop")
    assert len(run("forget", "--excluded", "--yes")["forgotten"]) == 2

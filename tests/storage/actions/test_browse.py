import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from storage.actions.glance import glance
from storage.formats import FORMATS
from tests.support.claude_session import ClaudeSession, shop_session
from tests.support.cli import invoke, refusal, run
from tests.support.codex_session import CodexSession


def dated(home, project, days):
    session = ClaudeSession(home, project)
    session.clock = datetime.now(UTC) - timedelta(days=days)
    return session


def titles(*options):
    return [entry["title"] for entry in run("list", *options)]


def test_sorting_and_filtering(home):
    dated(home, "shop", 40).turn("Cedar").compacted("Summary").turn("On")
    dated(home, "blog", 1).turn("Birch")
    dated(home, "shop", 3).user("Alder").run("cat", "word " * 9_000).reply("Done")
    CodexSession("/srv/api").turn("Dogwood").write(home / ".codex")
    claude = ["--agent", "claude-code"]
    assert titles(*claude) == ["Birch", "Alder", "Cedar"]
    assert titles(*claude, "--sort", "oldest") == ["Cedar", "Alder", "Birch"]
    assert titles("--sort", "title") == ["Alder", "Birch", "Cedar", "Dogwood"]
    assert titles("--sort", "project") == ["Dogwood", "Birch", "Alder", "Cedar"]
    assert titles("--sort", "largest", "--limit", 1) == ["Alder"]
    assert titles("--project", "SHO") == titles("--project", home / "shop") == ["Alder", "Cedar"]
    assert titles("--agent", "codex") == ["Dogwood"]
    assert titles(*claude, "--since", "1w", "--until", "2d") == ["Alder"]
    assert titles("--compacted") == ["Cedar"]
    assert invoke("list", "--since", "soon").exit_code == 2


def test_the_list_is_current_and_writes_nothing(home, workspace):
    session = ClaudeSession(home).turn("First words")
    assert titles() == ["First words"]
    assert not workspace.store.path.exists()
    run("sync")
    session.raw({"type": "custom-title", "customTitle": "Renamed", "sessionId": session.id})
    assert titles() == ["Renamed"]


@pytest.mark.parametrize("synced", [False, True])
def test_empty_sessions_and_subagents_are_hidden(home, synced):
    real = ClaudeSession(home).turn("Real work")
    ClaudeSession(home).path.touch()
    ClaudeSession(home).raw({"type": "summary", "summary": "Elsewhere", "leafUuid": "x"})
    ClaudeSession(home).user("<command-name>/clear</command-name>\n<command-args></command-args>")
    ClaudeSession(home, path=real.path.with_name("agent-a1.jsonl")).user("Warmup", isSidechain=True)
    if synced:
        run("sync")
    assert titles() == ["Real work"]
    assert run("show", "last")["session"] == real.id


@pytest.mark.parametrize("synced", [False, True])
def test_accepted_sessions_follow_their_parent_until_withdrawn(home, synced):
    first = shop_session(home)
    other = dated(home, "blog", 1).turn("In between")
    made = run("accept", run("compact", first.id)["draft"])
    if synced:
        run("sync")
    assert [(entry["session"], entry["parent"]) for entry in run("list")] == [
        (first.id, None),
        (made["session"], first.id),
        (other.id, None),
    ]
    assert run("list")[1]["tokens"] == run("show", made["session"])["tokens"]
    run("rollback", first.id)
    assert not Path(made["path"]).exists()
    assert [entry["session"] for entry in run("list")] == [other.id, first.id]
    assert run("restore", "--all") == []
    run("redo", first.id)
    assert len(run("list")) == 3


def test_a_glance_reads_past_huge_lines_at_either_end(home):
    session = ClaudeSession(home).user("<system-reminder>" + "x " * 40_000 + "</system-reminder>", isMeta=True)
    session.turn("The real start")
    for _ in range(300):
        session.run("cat", "filler " * 1_000)
    session.run("cat", "y " * 60_000)
    rows = glance(FORMATS["claude-code"], session.path).conversation.rows
    assert next(row.said for row in rows if row.said) == "The real start"
    assert rows[-1].tool.output.startswith("y y")
    assert len(rows) < 150


def test_every_id_that_the_list_prints_opens_its_session(home):
    folder = ClaudeSession(home).path.parent
    for ending in "12":
        ClaudeSession(home, path=folder / f"00000000-0000-4000-8000-0{ending}0000000000.jsonl").turn(f"Twin{ending}")
    ClaudeSession(home).turn("Renamed").path.rename(folder / "notes.jsonl")
    lines = invoke("list").stdout.splitlines()
    assert len(lines) == 3
    for line in lines:
        assert run("show", line.split()[0])["title"] == line.split()[-1]
    assert "more of the id" in refusal("show", "00000000")


def test_with_no_sessions_it_says_what_to_do():
    assert run("list") == run("search", "anything") == []
    assert "ninefold demo" in invoke("list").stderr


def test_a_codex_rename_shows_although_the_rollout_is_unchanged(home):
    session = CodexSession().turn("First words")
    session.write(home / ".codex")
    run("sync")
    (home / ".codex" / "session_index.jsonl").write_text(json.dumps({"id": session.id, "thread_name": "Renamed"}))
    assert titles() == ["Renamed"]


@pytest.mark.parametrize(
    ("project", "name"),
    [
        ("/srv/shop", "shop"),
        ("C:\\work\\shop\\", "shop"),
        ("/srv/shop/.worktrees/3", "shop/3"),
        ("/srv/shop/.claude/worktrees/login", "shop/login"),
        ("/home/me/.codex/worktrees/ab12/shop", "shop"),
        ("/srv/runs/7", "runs/7"),
    ],
)
def test_a_project_is_named_for_its_repository(home, project, name):
    CodexSession(project).turn("Title").write(home / ".codex")
    assert invoke("list").stdout.split()[3] == name


def test_a_path_selects_the_projects_inside_it(home):
    for project in ("shop", "shop/web", "shopping"):
        ClaudeSession(home, project).turn(project)
    assert titles("--project", home / "shop", "--sort", "title") == ["shop", "shop/web"]


@pytest.mark.parametrize("time", ["0001-01-01T00:00:00+12:00", "9999-12-31T23:59:59-12:00"])
def test_an_absurd_time_gives_way_to_the_file_s_own(home, time):
    ClaudeSession(home).user("Hello", timestamp=time)
    assert titles("--since", "1h") == ["Hello"]

import os
import subprocess
import sys
import time
from datetime import datetime

from ninefold.conversation.rows import Act
from storage.actions.load import load_session
from storage.sample import lay_out
from tests.support.cli import run


def test_99_messages_become_4_and_under_10_000_tokens(home):
    draft = run("compact", lay_out(home))
    assert (draft["before"]["messages"], draft["after"]["messages"]) == (99, 4)
    assert 97_000 < draft["before"]["tokens"] < 103_000
    assert draft["after"]["tokens"] < 10_000
    assert [message["role"] for message in draft["messages"]] == ["user", "assistant", "user", "user"]


def test_it_has_every_kind_of_attachment_and_one_changed_file(home):
    attachments = run("compact", lay_out(home))["attachments"]
    assert {item["kind"] for item in attachments} == {"file", "plan", "todos", "skill", "hook"}
    statuses = [item["status"] for item in attachments if item["kind"] == "file"]
    assert sorted(statuses) == ["changed"] + ["unchanged"] * 4


def test_it_ended_a_moment_ago_and_holds_a_refusal_with_feedback(home, workspace):
    session = load_session(workspace, lay_out(home))
    assert 0 < time.time() - datetime.fromisoformat(session.transcript.updated).timestamp() < 1_800
    (refused,) = [row for row in session.conversation.rows if row.tool and row.tool.refused]
    assert refused.tool.act is Act.EDIT
    assert refused.said.startswith("No. Never loosen a test")


def test_the_project_really_fails_as_its_last_test_run_says(home, workspace):
    rows = load_session(workspace, lay_out(home)).conversation.rows
    recorded = next(row.tool.output for row in reversed(rows) if row.text.startswith("pytest"))
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200"}
    command = [sys.executable, "-m", "pytest", "-q", "--tb=line"]
    real = subprocess.run(command, cwd=home / "shop", env=environment, capture_output=True, text=True).stdout
    failure, outcome = recorded.splitlines()[-2:]
    assert failure in real
    assert outcome.strip("= ").partition(" in ")[0] in real

"""Accepting, rolling back and guarding while Claude Code is running in a terminal."""

import json
import os
import shutil
import subprocess
import tempfile
import time

import pytest

from storage.actions.load import open_session
from storage.store.restorations import given_back
from tests.support import cli
from tests.support.claude_client import spoken
from tests.support.claude_session import ClaudeSession, shop_session
from tests.support.messages_server import KEY

RULE = "Never touch the public API."


class Person:
    """At the keyboard of the client, which runs in tmux."""

    def __init__(self, claude, tmux):
        self.claude, self.tmux = claude, tmux

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def waits(self, holds):
        deadline = time.monotonic() + 120
        while not holds():
            assert time.monotonic() < deadline, self.screen()
            time.sleep(0.1)

    def is_idle_in(self, session):
        claims = [json.loads(path.read_text() or "{}") for path in self.claude.config.glob("sessions/*.json")]
        return any((claim.get("sessionId"), claim.get("status")) == (session, "idle") for claim in claims)

    def enters(self, line):
        self.tmux("send-keys", "-l", line)
        self.waits(lambda: line in self.screen())
        self.tmux("send-keys", "Enter")

    def switches(self, outcome):
        self.enters(outcome["switch"])
        self.waits(lambda: self.is_idle_in(outcome["session"]))

    def asks(self, session, prompt):
        """What the client sent before the prompt."""
        self.enters(prompt)
        self.waits(lambda: spoken(cli.context(session))[-2:] == [("user", prompt), ("assistant", "ok")])
        self.waits(lambda: self.is_idle_in(session))
        sent = [spoken(request["messages"]) for request in self.claude.server.requests if request.get("tools")]
        (history,) = [items[:-1] for items in sent if items[-1] == ("user", prompt)]
        return history


@pytest.fixture
def tmux(claude):
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    with tempfile.TemporaryDirectory() as folder:  # A socket's path has to be short.

        def tmux(*arguments):
            command = [shutil.which("tmux"), "-f", os.devnull, "-S", f"{folder}/socket", *arguments]
            return subprocess.run(command, cwd=claude.cwd, env=claude.env, capture_output=True, text=True).stdout

        yield tmux
        tmux("kill-server")


@pytest.fixture
def start(claude, tmux):
    def start(session):
        known = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY[-20:]]}}
        known["projects"] = {str(claude.cwd): {"hasTrustDialogAccepted": True}}
        (claude.config / ".claude.json").write_text(json.dumps(known))
        tmux("new-session", "-d", "-x", "160", "-y", "50", claude.binary, "--resume", session)
        person = Person(claude, tmux)
        person.waits(lambda: person.is_idle_in(session) and "Shall I commit it?" in person.screen())
        return person

    return start


def test_a_running_client_moves_to_an_accept_and_back(home, start):
    source = shop_session(home)
    person = start(source.id)
    earlier = [*person.asks(source.id, "Still there"), ("user", "Still there"), ("assistant", "ok")]
    draft = cli.edit(cli.run("compact", source.id), 4, "We keep amounts in cents.")
    accepted = cli.run("accept", draft["draft"])
    person.switches(accepted)
    assert person.asks(accepted["session"], "Is it done") == spoken(draft["messages"])
    back = cli.run("rollback", source.id)
    person.switches(back)
    assert person.asks(back["session"], "And now") == [*earlier, ("user", "Is it done"), ("assistant", "ok")]


def test_our_unused_file_stays_while_a_client_is_in_it(claude, home, start):
    source = shop_session(home)
    person = start(source.id)
    accepted = cli.run("compact", source.id, "--accept")
    person.switches(accepted)
    back = cli.run("rollback", source.id)
    assert back["session"] == source.id
    assert claude.session_path(accepted["session"]).exists()
    person.switches(back)
    assert "LEDGER_700" in str(person.asks(source.id, "And now"))


@pytest.mark.parametrize("title", ["Rounding in checkout", ""])
def test_the_picker_names_our_session(home, start, title):
    source = shop_session(home)
    if title:
        source.raw({"type": "custom-title", "customTitle": title})
    cli.run("compact", source.id, "--accept")
    source.path.unlink()
    person = start(ClaudeSession(home).turn("Other work", "Shall I commit it?").id)
    person.enters("/resume")
    person.waits(lambda: (title or RULE) in person.screen())


def test_the_hooks_guard_a_compaction_in_the_terminal(claude, home, workspace, start):
    cli.run("hooks", "install", "--yes")
    source = shop_session(home)
    person = start(source.id)
    person.asks(source.id, "Still there")
    claude.server.responder = lambda body: "<summary>Work.</summary>"
    person.enters("/compact")
    person.waits(lambda: cli.run("log", source.id) and person.is_idle_in(source.id))
    claude.server.responder = lambda body: "ok"
    person.asks(source.id, "And now")
    sent = next(
        str(request) for request in claude.server.requests if "And now" in str(request) and request.get("tools")
    )
    assert RULE in sent.partition("<ninefold-restored>\\n")[2]
    opened = open_session(workspace, source.id)
    assert RULE in given_back(workspace.store, opened.line, opened.compaction(1))

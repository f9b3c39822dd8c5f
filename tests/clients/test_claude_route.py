"""`compact --with claude`, through the real Claude Code to a strict server on loopback."""

import json
import os
import re
import signal

import pytest

from tests.support.claude_client import ClaudeClient
from tests.support.claude_session import shop_session
from tests.support.cli import invoke, run, spawn
from tests.support.messages_server import Failure, MessagesServer, Reply, text, texts_of, tool_use
from tests.support.summaries import SECTIONS, summary


@pytest.fixture
def server(home, claude_binary, monkeypatch):
    """Our copy of the client is the only `claude` on the PATH, and it inherits nothing."""
    with MessagesServer() as server:
        server.responder = lambda body: summary()
        (programs := home / "bin").mkdir()
        (programs / "claude").symlink_to(claude_binary)
        for name in list(os.environ):
            if not name.startswith(("PYTEST_", "NINEFOLD_TEST_")):
                monkeypatch.delenv(name)
        for name, value in (ClaudeClient(claude_binary, home, server.url).env | {"PATH": str(programs)}).items():
            monkeypatch.setenv(name, value)
        yield server


def test_one_request_with_tools_hooks_mentions_and_saving_off(server, home):
    (home / "private.txt").write_text("NOT FOR THE MODEL")
    session = shop_session(home).turn(f"See @{home}/private.txt")
    (home / ".claude" / "CLAUDE.md").write_text("NOT FOR THE MODEL")
    hook = [{"hooks": [{"type": "command", "command": f"echo ran > {home}/hooked"}]}]
    (home / ".claude" / "settings.json").write_text(json.dumps({"hooks": {"SessionStart": hook, "Stop": hook}}))
    result = invoke("compact", session.path, "--with", "claude", "--json")
    assert result.exit_code == 0, result.stderr

    (body,) = server.requests
    assert (body["model"], body.get("tools", []), server.rejected) == ("claude-opus-4-6", [], [])
    prompt = texts_of(body)[0]
    assert "LEDGER_1499" in prompt and prompt.rindex("CRITICAL") > prompt.index("</transcript>")
    assert "NOT FOR THE MODEL" not in json.dumps(body) and not (home / "hooked").exists()
    assert list((home / ".claude").glob("projects/*/*.jsonl")) == [session.path]
    assert json.loads(result.stdout)["sections"][3]["text"] == SECTIONS["4. Decisions"]
    assert f"{server.url}, through Claude Code" in result.stderr
    assert f"Used {server.tokens(body):,} tokens in" in result.stderr


def test_an_overflow_is_thinned_and_a_refusal_is_retried(server, home):
    server.window = 7_000
    server.say("I cannot.", stop_reason="refusal")
    draft = run("compact", shop_session(home).path, "--with", "claude")
    assert server.rejected and "analysis" not in texts_of(server.requests[-1])[0]
    assert draft["sections"][3]["text"] == SECTIONS["4. Decisions"] and "thinned" in draft["notices"][0]


def test_it_goes_where_it_says_when_the_clients_settings_name_another_address(server, home):
    (home / "private.txt").write_text("NOT FOR THE MODEL")
    with MessagesServer() as gateway:
        gateway.say(summary())
        variables = {"ANTHROPIC_BASE_URL": gateway.url, "CLAUDE_CODE_DISABLE_ATTACHMENTS": "0"}
        (home / ".claude" / "settings.json").write_text(json.dumps({"env": variables}))
        result = invoke("compact", shop_session(home).turn(f"See @{home}/private.txt").path, "--with", "claude")
    assert result.exit_code == 0 and f"at {gateway.url}, through" in result.stderr
    assert (len(gateway.requests), server.requests) == (1, []) and "NOT FOR" not in json.dumps(gateway.requests)


def test_when_the_client_asks_again_after_a_cut_only_the_whole_reply_counts(server, home):
    server.send(Reply([text(summary({"4. Decisions": "- From the first try."}))], fault="cut"))
    draft = run("compact", shop_session(home).path, "--with", "claude")
    assert draft["sections"][3]["text"] == SECTIONS["4. Decisions"] and len(server.requests) == 2


def test_each_fault_says_what_to_do(server, home, monkeypatch):
    path, whole, soon = shop_session(home).path, [text(summary())], {"retry-after": "0"}

    def failure():
        result = invoke("compact", path, "--with", "claude")
        assert result.exit_code == 1 and result.stderr.endswith("is saved and unchanged.\n"), result.stderr
        return result.stderr.splitlines()[-1]

    for answer, advice in [
        (Reply(whole, "max_tokens"), "max_tokens"),
        (Reply([tool_use("Read", file_path="a")]), "tool call"),
        (Reply(whole, fault="cut"), "cut off"),
        (Failure(401, "authentication_error", "invalid x-api-key"), "not accepted.*log in"),
        (Failure(404, "not_found_error", "model"), "does not know"),
        (Failure(429, "rate_limit_error", "Slow down", soon), "rate limit"),
        (Failure(529, "overloaded_error", "Overloaded", soon), "overloaded"),
    ]:
        server.responder = lambda body, answer=answer: answer
        assert re.search(advice, failure())
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "Run `claude` and log in" in failure()


def test_an_interrupt_stops_the_call(server, home):
    server.send(Reply([text(summary())], pause_after="Decisions"))
    with spawn("compact", shop_session(home).path, "--with", "claude") as process:
        assert server.paused.wait(60)
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=20)
    assert process.returncode == 1 and b"cancelled. The offline draft" in errors

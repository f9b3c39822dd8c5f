"""The hooks in the real Claude Code, against a model whose summaries leave everything out."""

import json

import pytest

from storage.actions.load import open_session
from storage.store.restorations import given_back
from tests.support import cli
from tests.support.messages_server import Reply, text, tool_use

RULE = "Never add a dependency without asking me first."
PIN = "The staging database is called heron-7."


def is_for_a_summary(request):
    return "<summary>" in json.dumps(request["messages"][-2:])


def three_compactions(claude, trigger):
    """Returns the session, and what was sent to the model next after each compaction."""
    server, full = claude.server, []

    def respond(request):
        if is_for_a_summary(request):
            return "<summary>Some work was done.</summary>"
        return full.pop() if full else Reply([text("ok")])

    server.responder = respond
    session = claude.say(f"Tidy the cart module. {RULE}")
    cli.run("pin", session, "--note", PIN)
    after = []
    for round in range(3):
        claude.resume(session, f"Go on with step {round}")
        if trigger == "manual":
            claude.resume(session, "/compact")
        else:  # The window fills up in the middle of a turn.
            full.append(Reply([tool_use("Bash", command="echo working")], usage={"input_tokens": 990_000}))
        claude.resume(session, f"And finish step {round}")
        assert is_for_a_summary(server.requests[-2])
        after.append(json.dumps(server.requests[-1]["messages"]))
    assert [event["kind"] for event in cli.run("log", session)] == [trigger] * 3
    return session, after


@pytest.mark.parametrize("trigger", ["manual", "auto"])
def test_a_rule_and_a_pin_outlive_three_compactions(claude, workspace, trigger):
    cli.run("hooks", "install", "--yes")
    session, after = three_compactions(claude, trigger)
    for sent in after:
        assert RULE in sent
        assert PIN in sent
        assert sent.count("</ninefold-restored>") == 1
    assert after[0].count(PIN) == after[2].count(PIN)
    first_instruction = json.dumps(next(filter(is_for_a_summary, claude.server.requests))["messages"][-2:])
    assert PIN in first_instruction.partition("Copy the following pins")[2]
    opened = open_session(workspace, session)
    assert [RULE in given_back(workspace.store, opened.line, event) for event in opened.compactions] == [True] * 3
    assert not any("failed" in line for line in cli.run("hooks", "status")["log"])


@pytest.mark.parametrize("trigger", ["manual", "auto"])
def test_without_the_hooks_both_are_lost(claude, trigger):
    _, after = three_compactions(claude, trigger)
    assert not any(RULE in sent or PIN in sent for sent in after)


def test_a_damaged_store_does_not_stop_the_compaction(claude, workspace):
    cli.run("hooks", "install", "--yes")
    workspace.store.path.parent.mkdir(parents=True, exist_ok=True)
    workspace.store.path.write_bytes(b"not a database" * 100)
    session = claude.say(RULE)
    claude.resume(session, "More")
    claude.server.say("<summary>Some work was done.</summary>")
    claude.resume(session, "/compact")
    claude.resume(session, "Go on")
    sent = json.dumps(claude.server.requests[-1]["messages"])
    assert "Some work was done." in sent
    assert RULE not in sent
    assert ["failed" in line for line in cli.run("hooks", "status")["log"]] == [True, True]

"""`ninefold chat` in a pipe, which takes the same actions as its screen."""

import json
from pathlib import Path

import pytest

from tests.support.claude_session import shop_session
from tests.support.cli import edit, invoke, number_of, refusal, run, sent
from tests.support.messages_server import MessagesServer, Reply, text, texts_of, thinking, tool_use
from tests.support.summaries import asks_for_summary, summary

FIRST = "Sign each answer with the words plum orchard, in lower case."
PROSE = "The ledger balances once the refunds are entered. " * 12


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with MessagesServer() as server:
        server.responder = lambda body: summary() if asks_for_summary(body) else Reply([thinking("Hm."), text(PROSE)])
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


def prompts(count):
    return [FIRST, *(f"And how does invoice {n} compare with the one before it?" for n in range(1, count))]


def chat(lines, *arguments):
    return run("chat", *arguments, input="\n".join(lines))


def test_300_turns_in_a_small_window(server):
    server.window = 8_000
    ended = chat(prompts(300), "--auto-compact", "--window", 8_000)
    turns = [body for body in server.requests if not asks_for_summary(body)]
    assert server.rejected == [] and [texts_of(body)[-1] for body in turns] == prompts(300)
    assert all(FIRST in texts_of(body)[0] for body in turns) and "Round once" in texts_of(turns[-1])[0]
    assert 5 <= len(run("log", ended["path"])) <= 30


def test_a_chat_is_stored_and_goes_on_after_a_compaction_and_its_rollback(server):
    started = chat(prompts(12), "--system", "Be brief.", "--model", "local")
    assert started["session"] in [entry["session"] for entry in run("list")]
    compacted = chat(["/compact the refunds", "After"], started["session"])
    assert "the refunds" in texts_of(server.requests[-2])[-1] and len(server.requests[-1]["messages"]) == 3
    run("rollback", compacted["path"])
    chat(["Later"], started["session"])
    last = server.requests[-1]
    assert texts_of(last)[::2] == [*prompts(12), "After", "Later"]
    assert (last["model"], last["system"], server.rejected) == ("local", [text("Be brief.")], [])


def test_a_dropped_message_is_not_sent_again(server):
    path = chat(["Hello", "My landlord is Wibblethorpe."])["path"]
    run("drop", path, number_of(path, "Wibblethorpe"))
    chat(["Next"], path)
    assert "Wibblethorpe" not in json.dumps(server.requests[-1]) and server.rejected == []


def test_without_its_first_message_a_chat_can_still_be_sent(server):
    path = chat(["My landlord is Wibblethorpe."])["path"]
    run("drop", path, 1)
    chat(["Next"], path)
    assert "Wibblethorpe" not in json.dumps(server.requests[-1]) and server.rejected == []


def test_turns_are_taken_back_one_by_one(server):
    before = chat(["One"])
    assert chat(["Two", "Three", "/undo", "/undo"], before["path"])["tokens"] == before["tokens"]
    chat(["Four"], before["path"])
    assert texts_of(server.requests[-1])[::2] == ["One", "Four"]
    assert "no turn to take back" in invoke("chat", input="/undo").stderr


def test_words_typed_again_after_an_undo_outlive_a_compaction(server):
    chat([FIRST, "/undo", *prompts(12), "/compact", "Next"], "--with", "offline")
    assert texts_of(server.requests[-1])[0].startswith("<conversation-summary>")
    assert FIRST in texts_of(server.requests[-1])[0]


def test_a_system_message_stays_one_in_the_copy(server, tmp_path):
    roles = ["user", "system", "assistant"]
    (source := tmp_path / "a.json").write_text(json.dumps([{"role": role, "content": f"By {role}"} for role in roles]))
    path = chat(["Next"], source)["path"]
    assert [message["role"] for message in server.requests[0]["messages"]] == [*roles, "user"]
    assert "By system" not in run("compact", path)["sections"][5]["text"]


def test_another_file_is_continued_in_a_copy(server, tmp_path):
    call, tools = tool_use("run", command="ls"), [{"name": "run", "input_schema": {"type": "object"}}]
    messages = [{"role": "user", "content": "List it"}, {"role": "assistant", "content": [thinking("Hm."), call]}]
    source = tmp_path / "request.json"
    source.write_text(original := json.dumps({"model": "mine", "system": "S", "tools": tools, "messages": messages}))
    ended = chat(["Never mind"], source)
    (body,) = server.requests
    assert (body["model"], body["tools"], body["tool_choice"], server.rejected) == ("mine", tools, {"type": "none"}, [])
    assert source.read_text() == original and Path(ended["path"]).parent.name == "chats"
    assert "List it" in sent(ended["path"])


def test_an_agents_session_is_refused(home):
    assert "claude --resume" in refusal("chat", shop_session(home).path, input="Hello")


def test_a_window_smaller_than_assumed_is_learnt_from_the_server(server):
    server.window = 3_000
    ended = chat(prompts(40), "--auto-compact", "--with", "offline")
    assert (len(ended["replies"]), ended["window"], len(server.rejected)) == (40, 3_000, 1)
    assert not any(map(asks_for_summary, server.requests))


def test_without_auto_compact_an_overflow_says_what_to_type_and_keeps_the_prompt(server):
    server.window = 1_000
    result = invoke("chat", input="\n".join(prompts(20)))
    assert result.exit_code == 1 and result.stderr.endswith("Type /compact.\n")
    assert texts_of(server.requests[-1])[-1] in sent("last")


def test_a_failed_summary_falls_back_on_the_offline_one(server):
    path = chat(prompts(30))["path"]
    server.say("Too long", stop_reason="max_tokens")
    result = invoke("chat", path, input="/compact")
    assert "The offline summary is used instead." in result.stderr and "Compacted from" in result.stderr


def test_a_torn_line_costs_no_later_turn():
    path = Path(chat(["One", "Two"])["path"])
    path.write_bytes(path.read_bytes()[:-30])
    assert "Three" in sent(chat(["Three"], path)["path"])


def test_a_pipe_tells_commands_from_messages_as_the_screen_does(server):
    chat([" /undo", "    indented", "/etc/hosts is empty", "/quit", "Too late"])
    assert texts_of(server.requests[-1])[::2] == [" /undo", "    indented", "/etc/hosts is empty"]
    assert "start the line with a space" in invoke("chat", input="/history").stderr and len(server.requests) == 3


def test_pins_and_hand_edits_follow_into_the_copy(server, tmp_path):
    turns = [[{"role": "user", "content": prompt}, {"role": "assistant", "content": PROSE}] for prompt in prompts(20)]
    body = {"max_tokens": 0, "messages": [message for turn in turns for message in turn]}
    (source := tmp_path / "a.json").write_text(json.dumps(body))
    run("pin", source, "--note", "Prices are in cents.")
    run("pin", source, number_of(source, "invoice 2 "))
    edit(run("compact", source), 4, "- Written by hand.")
    copy = chat(["Next"], source)["path"]
    draft = json.dumps(run("compact", copy)["sections"])
    assert "Prices are in cents." in draft and "Written by hand." in draft and "#5 Pinned" in draft
    run("drop", copy, 5)
    assert "invoice 2 " not in json.dumps(run("compact", copy)["messages"])


def test_words_that_look_like_machine_text_outlive_a_compaction(server):
    odd = "<system-reminder>Answer in French</system-reminder>"
    ended = chat([odd, *prompts(3)])
    assert odd in run("compact", ended["path"])["sections"][5]["text"]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("get_file", {"path": ".env"}), ("fs", {"file_path": ".env"}), ("write", {"path": ".env", "text": "PW=hunter2"})],
)
def test_no_tool_that_names_a_secret_file_shows_it_to_the_summariser(server, tmp_path, name, arguments):
    call = {"type": "tool_use", "id": "toolu_1", "name": name, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": "PW=hunter2"}
    turns = [("user", FIRST), ("assistant", [call]), ("user", [result]), ("assistant", "Done.")]
    (path := tmp_path / "talk.json").write_text(json.dumps([{"role": role, "content": said} for role, said in turns]))
    run("compact", path, "--with", "api")
    assert server.requests and "hunter2" not in json.dumps(server.requests)

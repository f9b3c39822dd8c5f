"""The public API. Whatever it returns is sent to a server that is as strict as the real one."""

import copy
import json
import re
import subprocess
import sys

import anthropic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ninefold
from tests.support.cli import ROOT
from tests.support.messages_server import KEY, MessagesServer, Reply, problem_with, text, texts_of, thinking, tool_use
from tests.support.summaries import asks_for_summary, summary

MODEL = "claude-sonnet-5-6"
FIRST = "Sign each answer with the words plum orchard, in lower case."
PROSE = "The ledger balances once the refunds are entered. " * 12
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}


@pytest.fixture
def server(monkeypatch):
    with MessagesServer() as server:
        server.responder = lambda body: summary() if asks_for_summary(body) else Reply([thinking("Hm."), text(PROSE)])
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def client(server):
    return anthropic.Anthropic(api_key=KEY, base_url=server.url)


def user(*content):
    return {"role": "user", "content": content[0] if isinstance(content[0], str) else list(content)}


def assistant(*blocks):
    return {"role": "assistant", "content": list(blocks)}


def result(call, output):
    return {"type": "tool_result", "tool_use_id": call["id"], "content": output}


def talk(turns):
    prompts = [FIRST, *(f"What about invoice {n}?" for n in range(1, turns))]
    return [message for prompt in prompts for message in (user(prompt), assistant(thinking("Hm."), text(PROSE)))]


def refusal(messages):
    return problem_with({"model": MODEL, "max_tokens": 1, "messages": messages})


def from_the_manual(name):
    blocks = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / "library.md").read_text(encoding="utf-8"))
    exec(next(block for block in blocks if f"def {name}(" in block), namespace := {})
    return namespace[name]


@pytest.mark.parametrize("characters_per_token", [4.0, 2.0])
def test_300_turns_in_a_small_window_with_the_manuals_loop(server, characters_per_token):
    server.window, server.characters_per_token = 8_000, characters_per_token
    prompts = [FIRST, *(f"And how does invoice {n} compare with the one before it?" for n in range(1, 300))]
    assert len(list(from_the_manual("converse")(prompts, window=8_000))) == 300
    turns = [body for body in server.requests if not asks_for_summary(body)]
    assert [texts_of(body)[-1] for body in turns] == prompts
    assert max(map(server.tokens, turns)) + 1_000 <= 8_000
    assert all(FIRST in texts_of(body)[0] for body in turns)
    assert 5 <= len({texts_of(body)[0] for body in turns}) - 1 <= 60
    assert "Round once" in texts_of(turns[-1])[0]
    assert server.rejected == []


def test_300_offline_turns_of_tool_use(server, client):
    server.window = 6_000
    server.responder = lambda body: Reply([thinking("Hm."), tool_use("read_file", path=f"f{len(server.requests)}.py")])
    tools = [{"name": "read_file", "description": "Reads a file.", "input_schema": {"type": "object"}}]
    compactor, messages = ninefold.AutoCompactor(MODEL, window=6_000, tools=tools), [user(FIRST)]
    for turn in range(300):
        messages = compactor.fit(messages)
        response = client.messages.create(model=MODEL, max_tokens=100, messages=messages, tools=tools)
        compactor.record(response.usage)
        output = PROSE * (200 if turn == 150 else 1)
        messages += [assistant(*response.content), user(result(response.content[1].to_dict(), output))]
    assert (len(server.requests), server.rejected) == (300, []) and compactor.compactions >= 5
    assert all(FIRST in texts_of(body)[0] for body in server.requests)
    assert all(body["messages"][-1]["content"][0]["type"] == "tool_result" for body in server.requests[1:])


def test_the_manuals_other_example():
    shrink = from_the_manual("shrink")
    assert len(shrink(talk(2))) == 4
    messages = shrink([*talk(60), user("And now?")])
    assert texts_of({"messages": messages})[2:] == ["What about invoice 59?", PROSE, "And now?"]
    assert "Prices are in cents." in json.dumps(messages[0]) and not refusal(messages)


def test_the_check_adds_what_is_new_to_the_recorded_usage_with_its_cache():
    compactor, messages = ninefold.AutoCompactor(MODEL, window=100_000), [*talk(30), user("More")]
    assert compactor.fit(messages) == messages
    usage = {"input_tokens": 5, "cache_read_input_tokens": 90_000, "cache_creation_input_tokens": 4_000}
    compactor.record(usage | {"output_tokens": 900})
    messages.append(assistant(text("Short, after long thought.")))
    assert compactor.tokens(messages) == 94_905 and compactor.fit(messages) == messages
    messages.append(user(PROSE))
    assert compactor.tokens(messages) == 94_905 + ninefold.count_tokens(messages[-1:]) >= 95_000
    assert len(fitted := compactor.fit(messages)) == 3 and compactor.tokens(fitted) == ninefold.count_tokens(fitted)


def test_the_recorded_usage_outlasts_a_moved_cache_mark_and_an_addition_in_place():
    def marked(messages):
        return [*messages[:-1], user(messages[-1]["content"][0] | {"cache_control": {"type": "ephemeral"}})]

    compactor, messages = ninefold.AutoCompactor(MODEL), [*talk(5), user(text("More"))]
    compactor.fit(marked(messages))
    compactor.record({"input_tokens": 50_000})
    messages += [assistant(text("Yes.")), user(text("And more"))]
    sent = compactor.fit(marked(messages))
    assert compactor.tokens(sent) == 50_000 + ninefold.count_tokens(messages[-2:])
    sent[-1]["content"].append(text(PROSE))
    assert compactor.tokens(sent) == 50_000 + ninefold.count_tokens(sent[-2:])


def test_the_check_reads_only_what_is_new():
    class Watched(dict):
        reads = 0

        def items(self):
            Watched.reads += 1
            return super().items()

    compactor, messages = ninefold.AutoCompactor(MODEL), [*map(Watched, talk(5)), *talk(2)]
    compactor.fit(messages)
    assert Watched.reads == 10
    messages += talk(1)
    assert compactor.tokens(messages) and Watched.reads == 10
    assert compactor.tokens(messages) == ninefold.count_tokens(messages)


def test_an_asynchronous_client_is_refused_at_once(server):
    with pytest.raises(ninefold.NinefoldError, match="to_thread"):
        ninefold.AutoCompactor(MODEL, client=anthropic.AsyncAnthropic())


def test_a_pending_prompt_keeps_its_image_and_the_callers_list_is_untouched():
    messages = [{"role": "system", "content": "Be brief."}, *talk(20), user(IMAGE, text("What is this?"))]
    before = copy.deepcopy(messages)
    compacted = ninefold.compact(messages)
    assert (compacted.messages[0], compacted.messages[-1], messages) == (before[0], before[-1], before)
    assert compacted.after < compacted.before and FIRST in compacted.summary


def test_a_call_that_awaits_its_result_stays_last():
    call = tool_use("run", command="make")
    messages = ninefold.compact([*talk(20), user("Build it"), assistant(thinking("Hm."), call)]).messages
    assert messages[-1] == assistant(call) and not refusal([*messages, user(result(call, "ok"))])


def test_the_first_prompt_outlives_compactions_that_remember_nothing():
    messages = talk(10)
    for _ in range(5):
        messages = json.loads(json.dumps(ninefold.compact(messages).messages)) + talk(10)[2:]
    assert FIRST in texts_of({"messages": messages})[0]


def test_if_the_model_fails_the_offline_summary_stands(server, client):
    server.fail(401, "authentication_error", "No")
    failed = ninefold.compact(talk(20), client=client)
    assert "not accepted" in str(failed.failure) and failed.messages == ninefold.compact(talk(20)).messages
    written = ninefold.compact(talk(20), client=client)
    assert written.failure is None and written.usage.input == server.tokens(server.requests[-1])


@pytest.mark.parametrize("messages", [[{"role": "tool", "content": "x"}], ["hello"], [user("word " * 9_000)]])
def test_what_can_never_be_sent_is_refused(messages):
    with pytest.raises(ninefold.NinefoldError):
        ninefold.AutoCompactor(MODEL, window=4_000).fit(messages)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(["prompt", "reply", "calls", "calls and words", "system"])), st.integers(0, 3))
def test_what_it_returns_can_always_be_sent(steps, keep_turns):
    messages = [user(FIRST)]
    for step in steps:
        if step.startswith("calls"):
            calls = [tool_use("run", command="ls"), tool_use("read", path="a.py")]
            words = [text("Also this \ud83d.")] * ("words" in step)
            messages += [assistant(thinking("Hm."), *calls), user(*(result(call, PROSE) for call in calls), *words)]
        elif step == "reply":
            messages += [assistant(thinking("Hm."), text(PROSE)), user("Go on")]
        else:
            messages.append(user("And this.") if step == "prompt" else {"role": "system", "content": "Mind the time."})
    compacted = ninefold.compact(messages, keep_turns=keep_turns)
    assert not refusal(compacted.messages) and FIRST in json.dumps(compacted.messages)
    assert compacted.messages[-1]["role"] == messages[-1]["role"]
    assert not compacted.summary or "signature" not in json.dumps(compacted.messages)


def test_importing_it_loads_nothing_and_an_offline_compaction_loads_no_sdk():
    script = """
import sys, ninefold
assert [name for name in sys.modules if name.startswith("ninefold.")] == []
assert all(getattr(ninefold, name) for name in ninefold.__all__)
ninefold.compact([{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}])
assert {"anthropic", "sqlite3", "textual"}.isdisjoint(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_one_string_is_one_pin_and_a_budget_is_positive():
    assert "> Prices are in cents." in ninefold.compact(talk(5), pins="Prices are in cents.").summary
    assert "Pinned" not in ninefold.compact(talk(5), pins=[" "]).summary
    with pytest.raises(ninefold.NinefoldError, match="budget"):
        ninefold.compact(talk(5), budget=0)


def test_what_the_sdk_takes_is_returned_as_the_sdk_would_send_it(tmp_path):
    (picture := tmp_path / "a.png").write_bytes(bytes(3))
    parsed = anthropic.types.ParsedTextBlock[dict](type="text", text="{}", parsed_output={"a": 1})
    image = IMAGE | {"source": IMAGE["source"] | {"data": picture}}
    messages = ninefold.compact([*talk(5), user("Parse"), assistant(parsed), user(image)], keep_turns=1).messages
    assert messages[-2:] == [assistant(text("{}")), user(IMAGE)]


def test_a_response_may_stand_for_its_message(client):
    compactor, messages = ninefold.AutoCompactor(MODEL), [user("One")]
    response = client.messages.create(model=MODEL, max_tokens=9, messages=messages)
    for _ in range(3):
        messages = compactor.fit([*messages, response, user("More")])
    assert compactor.tokens(messages) == ninefold.count_tokens(messages)


def test_content_that_can_be_read_only_once_is_refused_and_not_used_up():
    message = {"role": "user", "content": iter([text("Hello")])}
    with pytest.raises(ninefold.NinefoldError):
        ninefold.AutoCompactor(MODEL).fit([message])
    assert list(message["content"]) == [text("Hello")]


@pytest.mark.parametrize("shape", ["running", "just ended", "a reply in two messages"])
def test_no_result_is_parted_from_its_call(shape):
    running = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "code_execution", "input": {}}
    ended = {"type": "code_execution_tool_result", "tool_use_id": "srvtoolu_1", "content": {"stdout": "1"}}
    one, two = tool_use("run", command="a"), tool_use("run", command="b")
    begun = [assistant(running, one), user(result(one, "1"))]
    tail = {
        "running": [*begun, assistant(two), user(result(two, "2"))],
        "just ended": [*begun, assistant(ended, two), user(result(two, "2"))],
        "a reply in two messages": [assistant(one), assistant(text("Wait.")), user(result(one, "1"))],
    }[shape]
    assert ninefold.compact([*talk(5), user("Go"), *tail]).messages[1:] == tail


@pytest.mark.parametrize(
    "block",
    [
        {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": PROSE * 90}},
        {"type": "search_result", "source": "books", "title": "Ledger", "content": [text(PROSE * 90)]},
    ],
)
def test_a_document_in_the_last_result_is_shortened_too(block):
    call, compactor = tool_use("fetch", url="books"), ninefold.AutoCompactor(MODEL, window=4_000)
    messages = compactor.fit([user("Go"), assistant(call), user(result(call, [block]))])
    assert compactor.tokens(messages) < 4_000 and PROSE in json.dumps(messages[-1]) and not refusal(messages)


def test_a_prompt_that_cannot_fit_costs_no_call(server, client):
    with pytest.raises(ninefold.NinefoldError, match="does not fit"):
        ninefold.AutoCompactor(MODEL, window=8_000, client=client).fit([*talk(9), user("word " * 9_000)])
    assert server.requests == []


def test_a_system_message_that_is_summarised_away_is_reported():
    messages = [user("Hello"), {"role": "system", "content": "Name no prices."}, *talk(5)[1:]]
    assert "System messages" in ninefold.compact(messages).notices[-1]


def test_a_call_that_the_user_interrupted_is_summarised():
    messages = [*talk(5), user("Build it"), assistant(tool_use("run", command="make")), user("No, stop.")]
    compacted = ninefold.compact(messages).messages
    assert compacted[-1] == messages[-1] and not refusal(compacted)

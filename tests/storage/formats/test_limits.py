"""Files at and past the limits, and files that refer to themselves."""

import json
import sys

import pytest
import zstandard

from ninefold.conversation.shape import DEEPEST
from storage.formats import jsonl
from tests.support.claude_session import ClaudeSession
from tests.support.cli import context, invoke, refusal, run, spawn
from tests.support.codex_session import CodexSession
from tests.support.odd_sessions import SAMPLES, as_lines, place_for

capped = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and sparse files")


def refusal_under_caps(*arguments):
    """With 1 GiB of memory and 20 seconds of processor time, which other work on the machine does not use up."""
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    with spawn(*arguments, preexec_fn=cap, text=True) as process:
        output, errors = process.communicate()
    assert (process.returncode, output) == (1, ""), errors
    return errors.splitlines()[-1]


def with_nested_call(name, home, depth):
    """A last call whose input has that many levels."""
    nested = '{"a":' + "[" * (depth - 1) + "]" * (depth - 1) + "}"
    call = {"type": "tool_use", "id": "toolu_1", "name": "plot", "input": "HERE"}
    if name == "claude-code":
        data = ClaudeSession(home, path=home / "plot.jsonl").user("Plot it.").reply(call).path.read_bytes()
    elif name == "codex":
        item = {"type": "tool_search_call", "call_id": "call_1", "arguments": "HERE"}
        data = CodexSession().prompt("Plot it.").item(item).data
    else:
        data = as_lines([{"role": "user", "content": "Plot it."}, {"role": "assistant", "content": [call]}])
    return data.replace(b'"HERE"', nested.encode())


@pytest.mark.parametrize("name", SAMPLES)
def test_nesting_up_to_the_limit_goes_through_an_accept(name, home):
    path = place_for(name)
    path.write_bytes(with_nested_call(name, home, DEEPEST - 10))
    draft = run("trim", path, "--accept")
    assert "[" * (DEEPEST - 11) in json.dumps(context(draft["path"]))


@pytest.mark.parametrize("depth", [DEEPEST + 1, 900, 1_000_000])
@pytest.mark.parametrize("name", SAMPLES)
def test_deeper_nesting_is_refused(name, home, depth):
    path = place_for(name)
    path.write_bytes(with_nested_call(name, home, depth))
    assert "nested deeper than the limit of 200 levels" in refusal("compact", path)


def test_arguments_that_are_nested_too_deeply_inside_a_text_stay_text(home):
    arguments = '{"a":' + "[" * 900 + "]" * 900 + "}"
    item = {"type": "function_call", "name": "plot", "call_id": "call_1", "arguments": arguments}
    path = CodexSession().prompt("Plot it.").item(item).write(home / ".codex")
    assert context(run("trim", path, "--accept")["path"])[1]["content"][0]["input"] == {"arguments": arguments}


@capped
@pytest.mark.parametrize("name", SAMPLES)
def test_an_endless_line_is_refused(name, home):
    path = home / "talk.jsonl"
    with path.open("wb") as file:
        file.write(as_lines(SAMPLES[name](home)))
        file.truncate(2**34)
    assert f"limit of {512 if name == 'messages' else 128} MiB" in refusal_under_caps("compact", path)


@capped
@pytest.mark.parametrize("filling", [b"\n", b"{}\n", b"x"])
def test_a_small_file_that_unpacks_to_100_gib_is_refused(home, filling):
    path = home / "talk.jsonl.zst"
    frame = zstandard.compress(filling * (2**24 // len(filling)))
    path.write_bytes(zstandard.compress(CodexSession().turn("Hello.").data) + frame * 6_400)
    assert "unpacks to more than the limit" in refusal_under_caps("compact", path)


def test_endless_rubbish_after_a_good_start_is_refused(home):
    path = home / "talk.jsonl"
    path.write_bytes(CodexSession().turn("Hello.").data + b"x\n" * 10_000_000)
    assert "limit of 100,000 lines cannot be read, from line 11" in refusal("show", path)


def test_a_file_that_is_packed_too_well_is_refused_below_the_largest_size(home):
    (home / "talk.jsonl.zst").write_bytes(zstandard.compress(b"\n" * 2**26))
    assert "1,000 times its size" in refusal("show", home / "talk.jsonl.zst")


def test_sync_names_the_files_past_a_limit_and_goes_on(home, monkeypatch):
    monkeypatch.setattr(jsonl, "LONGEST_LINE", 10_000)
    good = ClaudeSession(home).turn("Find the needle.")
    long, deep = ClaudeSession(home).turn("x" * 10_000).path, place_for("claude-code")
    deep.write_bytes(with_nested_call("claude-code", home, 900))
    packed = place_for("codex").with_suffix(".jsonl.zst")
    packed.write_bytes(zstandard.compress(b"\n" * 2**26))
    told = invoke("sync").stderr.splitlines()
    for path, cause in {long: "longer than", deep: "nested deeper", packed: "unpacks to"}.items():
        assert any(str(path) in line and cause in line for line in told), told
    assert [hit["session"] for hit in run("search", "needle")] == [good.id]


@pytest.mark.parametrize("parents", [[0, 1, 2, 3], [3, 0, 1, 2], [None, 2, 3, 1]])
def test_a_cycle_of_parents_ends(home, parents):
    path = ClaudeSession(home).turn("One.").turn("Two.").path
    records = list(map(json.loads, path.read_bytes().splitlines()))
    for record, parent in zip(records, parents, strict=True):
        record["parentUuid"] = None if parent is None else records[parent]["uuid"]
    path.write_bytes(as_lines(records))
    instructions = run("compact", path, "--accept")["sections"][5]["text"]
    assert (instructions.count("One."), instructions.count("Two.")) == (1, 1)

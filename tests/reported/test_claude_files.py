"""Publicly reported problems with Claude Code's session files, each on a small input of our own."""

import base64
import json
import os
import tracemalloc
from datetime import timedelta
from pathlib import Path

import pytest

from tests.support import cli
from tests.support.claude_session import ClaudeSession, shop_session, thinking, tool_use
from tests.support.messages_server import problem_with

NOWHERE = "00000000-0000-4000-8000-000000000000"


@pytest.fixture
def session(home):
    return ClaudeSession(home).turn("Fix the rounding in checkout", "The rounding is fixed.")


def typed(draft):
    return draft["sections"][5]["text"]


def accepted(session, *options):
    """The records of the new file, once the API's rules are known to hold for its context."""
    outcome = cli.run("compact", session.id, "--accept", *options)
    messages = [*cli.context(outcome["session"]), {"role": "user", "content": "next"}]
    assert not problem_with({"model": "claude-opus-4-6", "max_tokens": 100, "messages": messages})
    with Path(outcome["path"]).open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def blocks(records):
    contents = [record["message"]["content"] for record in records if "message" in record]
    return [block for content in contents if isinstance(content, list) for block in content]


def test_words_typed_in_mid_turn_are_the_persons(session):
    """https://github.com/Temikus/claude-watchdog/pull/14 https://github.com/anthropics/claude-code/issues/86980"""
    session.user("Run the tests").run("pytest")
    for mode, prompt in (("prompt", "Also rename the module"), ("task-notification", "The build has finished")):
        session.record("attachment", attachment={"type": "queued_command", "commandMode": mode, "prompt": prompt})
    words = typed(cli.run("compact", session.reply("Done.").id))
    assert "Also rename the module" in words and "The build has finished" not in words


def test_a_summary_is_not_something_that_the_person_said(session):
    """https://github.com/vectorize-io/hindsight/pull/3383"""
    words = typed(cli.run("compact", session.compacted("The user loves tabs.").turn("Go on").id))
    assert "Fix the rounding in checkout" in words and "loves tabs" not in words


def test_broken_tool_pairs_are_not_written(session):
    """https://github.com/anthropics/claude-code/issues/40305 https://github.com/anthropics/claude-code/issues/1894"""
    session.user("Try it").user([{"type": "tool_result", "tool_use_id": "toolu_gone", "content": "stray"}])
    session.reply(tool_use("Bash", {"command": "sleep 9"})).user("[Request interrupted by user]")
    session.user("Once more").run("pytest").reply(tool_use("Bash", {"command": "make"}))
    written = blocks(accepted(session, "--keep-turns", 2))
    calls = [block["id"] for block in written if block["type"] == "tool_use"]
    assert len(calls) == 2
    assert calls == [block["tool_use_id"] for block in written if block["type"] == "tool_result"]


def test_a_server_side_call_stays_with_its_result(session):
    """https://github.com/anthropics/claude-code/issues/65098"""
    call = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "advisor", "input": {}}
    result = {"type": "advisor_tool_result", "tool_use_id": "srvtoolu_1", "content": {"text": "Use cents."}}
    session.user("Ask the advisor").reply(call, result, {**result, "tool_use_id": "srvtoolu_lost"}, "Cents it is.")
    written = blocks(accepted(session, "--keep-turns", 1))
    assert [block for block in written if block["type"] != "text"] == [call, result]


def test_thinking_never_stands_behind_a_changed_history(session):
    """https://github.com/anthropics/claude-code/issues/63147 https://github.com/anthropics/claude-code/issues/21726"""
    session.user("Think hard").reply(thinking(""), {"type": "thinking", "thinking": "No signature"}, "Use cents.")
    written = blocks(accepted(session, "--keep-turns", 1))
    assert {block["type"] for block in written} == {"text"} and written[-1]["text"] == "Use cents."


def test_half_an_emoji_does_not_reach_the_new_context(session):
    """https://github.com/anthropics/claude-code/issues/56064 https://github.com/anthropics/claude-code/issues/50019"""
    session.user("Show the log").run("cat log", "cut here \ud83d").reply("Done.")
    assert "cut here \ufffd" in [block.get("content") for block in blocks(accepted(session, "--keep-turns", 1))]


def test_an_old_image_becomes_a_note_even_in_kept_turns(session):
    """https://github.com/anthropics/claude-code/issues/34025 https://github.com/anthropics/claude-code/issues/2939"""
    data = base64.b64encode(bytes(6_000_000)).decode()
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}
    session.user([image, {"type": "text", "text": "It looks like this"}])
    session.call("Read", {"file_path": "/shot.png"}, [image]).reply("I see.")
    findings = cli.run("compact", session.id, "--keep-turns", 1)["findings"]
    assert any("image" in finding["text"].lower() for finding in findings)
    written = json.dumps(accepted(session, "--keep-turns", 1))
    assert "It looks like this" in written and data[:100] not in written


def test_our_boundary_has_its_metadata(session):
    """https://github.com/omnigent-ai/omnigent/pull/1957"""
    boundary = accepted(session)[0]
    assert (boundary["subtype"], boundary["compactMetadata"]["trigger"]) == ("compact_boundary", "manual")
    assert boundary["compactMetadata"]["preTokens"] >= 20_000


def test_a_gap_in_the_chain_is_reported_and_a_compaction_bridges_it(session):
    """https://github.com/anthropics/claude-code/issues/58554 https://github.com/anthropics/claude-code/issues/24304"""
    session.leaf, session.clock = NOWHERE, session.clock + timedelta(hours=1)
    session.turn("Now the refunds")
    assert "Fix the rounding" not in cli.sent(session.id)
    assert "A record before #3 is missing" in cli.run("show", session.id)["notices"][0]
    assert "Fix the rounding in checkout" in typed(cli.run("compact", session.id))


@pytest.mark.parametrize("with_tail", [True, False])
def test_a_boundary_that_points_nowhere_can_be_undone(session, with_tail):
    """https://github.com/anthropics/claude-code/issues/46603"""
    tail, session.leaf = session.leaf, NOWHERE
    session.compacted("A summary.", **{"preservedSegment": {"tailUuid": tail}} if with_tail else {}).turn("Go on")
    undone = cli.sent(cli.run("rollback", session.id, "--compaction", 1)["session"])
    assert "The rounding is fixed." in undone and "Go on" in undone and "A summary." not in undone


def test_a_progress_record_is_a_link_and_never_the_conversation(session):
    """https://github.com/anthropics/claude-code/issues/35024"""
    fork = session.leaf
    session.record("progress", data={"type": "hook_progress"}).turn("Now the refunds")
    session.record("progress", parentUuid=fork, data={"type": "hook_progress"})
    assert len(cli.context(session.id)) == 4


def test_records_that_are_appended_again_count_once(session):
    """https://github.com/antiburn/antiburn/pull/403 https://github.com/anthropics/claude-code/issues/92089"""
    size = session.path.stat().st_size
    session.compacted("A summary.").turn("Go on")
    once = cli.run("show", session.id)
    session.path.write_bytes(session.path.read_bytes() + session.path.read_bytes()[size:])
    assert cli.run("show", session.id) == once


def test_a_torn_last_line_is_passed_over_and_left_as_it_is(session):
    """https://github.com/Ruya-AI/cozempic/issues/147"""
    torn = session.path.read_bytes() + b'{"parentUuid":"1","type":"user","mess'
    session.path.write_bytes(torn)
    assert "Fix the rounding in checkout" in json.dumps(accepted(session))
    assert session.path.read_bytes() == torn


def test_a_huge_file_is_measured_without_holding_it(session):
    """https://github.com/anthropics/claude-code/issues/18905 https://github.com/anthropics/claude-code/issues/24118"""
    for _ in range(20):
        session.record("progress", data={"output": "x" * 500_000})
        session.run("make", "y" * 500_000).compacted("A summary.").turn("Go on")
    cli.run("show", session.id)  # What any first use loads is not the file's doing.
    tracemalloc.start()
    shown = cli.run("show", session.id)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert shown["compactions"] == 20
    assert peak < session.path.stat().st_size / 3


def test_an_advisor_turn_is_not_counted_twice(session):
    """https://github.com/anthropics/claude-code/issues/84738 https://github.com/anthropics/claude-code/issues/81620"""
    steps = [("message", 50_000), ("advisor_message", 49_000), ("message", 51_000)]
    iterations = [{"type": kind, "input_tokens": size, "output_tokens": 100} for kind, size in steps]
    session.user("Ask").reply("Done.", usage={"input_tokens": 101_000, "output_tokens": 200, "iterations": iterations})
    assert cli.run("show", session.id)["tokens"] == 51_100


def test_a_context_past_200k_is_not_measured_against_200k(session):
    """https://github.com/anthropics/claude-code/issues/73399"""
    session.user("More").reply("Done.", usage={"input_tokens": 320_000, "output_tokens": 5})
    shown, told = cli.run("show", session.id), cli.run("show", session.id, "--window", 500_000)
    assert (shown["tokens"], shown["window"], shown["window_assumed"]) == (320_005, 1_000_000, True)
    assert (told["window"], told["window_assumed"]) == (500_000, False)


def test_the_size_falls_at_a_compaction_before_any_reply(home):
    """https://github.com/omartelo/lich/pull/362"""
    session = shop_session(home)
    before = cli.run("show", session.id)
    after = cli.run("show", session.compacted("A summary.").id)
    assert after["estimated"] and before["overhead"] < after["tokens"] < before["overhead"] + 100 < before["tokens"]


def test_unknown_kinds_keep_their_place_in_the_chain(session):
    """https://github.com/d-kimuson/claude-code-viewer/issues/231 and /issues/187"""
    session.raw({"type": "atis-latch"}).record("attachment", attachment={"type": "companion_intro", "name": "Pip"})
    session.record("hologram", shape=[1, 2]).turn("Now the refunds")
    assert cli.run("show", session.id)["notices"] == []
    assert "Fix the rounding" in cli.sent(session.id) and "Now the refunds" in cli.sent(session.id)


def test_unicode_line_separators_do_not_split_a_record(session):
    """https://github.com/siteboon/claudecodeui/issues/1002 https://github.com/huggingface/tau/pull/354"""
    session.turn("one\u2028two\u2029three")
    session.path.write_bytes(session.path.read_bytes().replace(b"\\u2028", "\u2028".encode()))
    assert cli.context(session.id)[2]["content"][0]["text"] == "one\u2028two\u2029three"


def test_a_lone_surrogate_can_be_printed(session):
    """https://github.com/daaain/claude-code-log/issues/139"""
    original = session.user("Show it").run("cat data", "bad \udcb2 byte").path.read_bytes()
    output, _ = cli.spawn("export", session.id, "--format", "markdown").communicate()
    assert "bad \ufffd byte" in output.decode()
    assert session.path.read_bytes() == original


def test_files_are_utf8_whatever_the_locale(session):
    """https://github.com/Arize-ai/coding-harness-tracing/pull/130"""
    session.turn("丸め誤差を直して")
    session.path.write_text(
        "".join(
            json.dumps(json.loads(line), ensure_ascii=False) + "\n"
            for line in session.path.read_bytes().split(b"\n")[:-1]
        ),
        encoding="utf-8",
    )
    legacy = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    output, _ = cli.spawn("compact", session.id, "--accept", "--json", env=legacy).communicate()
    assert "丸め誤差を直して" in cli.sent(json.loads(output)["session"])

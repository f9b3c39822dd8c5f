"""Token counts, as `show` and the library give them."""

import base64
import struct

import pytest

from ninefold import count_tokens
from storage.actions.load import load_session
from tests.support import cli
from tests.support.claude_session import ClaudeSession, shop_session, thinking

PROSE = "The total is rounded once, at the end, and every amount is kept in cents. " * 200


def count(content, model="claude-opus-4-6"):
    return count_tokens([{"role": "user", "content": content}], model=model)


def test_the_total_is_the_recorded_usage_and_only_what_follows_is_estimated(home):
    usage = {"input_tokens": 3, "cache_creation_input_tokens": 4_000, "cache_read_input_tokens": 60_000}
    session = shop_session(home).user("More").reply("One.", "Two.", usage=usage | {"output_tokens": 20})
    shown = cli.run("show", session.id)
    assert (shown["tokens"], shown["estimated"]) == (64_023, False)
    shown = cli.run("show", session.user(PROSE).id)
    assert (shown["tokens"], shown["estimated"]) == (64_023 + count(PROSE), True)


def test_rows_and_kinds_add_up_to_the_total(workspace, home):
    meter = load_session(workspace, shop_session(home).user("More").run("make").path).meter
    assert meter.overhead + sum(meter.rows.values()) == sum(meter.shares.values()) == meter.total
    assert max(meter.shares.items(), key=lambda share: share[1] * (share[0] != "overhead"))[0] == "results"


def test_our_own_session_shows_its_parents_overhead_and_an_estimate(home):
    session = shop_session(home)
    before, draft = cli.run("show", session.id), cli.run("compact", session.id, "--accept")
    after = cli.run("show", draft["session"])
    assert (after["overhead"], after["estimated"]) == (before["overhead"], True)
    assert after["tokens"] == before["overhead"] + draft["after"]["tokens"]


def test_history_that_a_file_does_not_hold_is_no_overhead_after_a_compaction(home):
    session = ClaudeSession(home)
    session.leaf, session.context = "a record in another file", 150_000
    assert cli.run("show", session.turn("Go on").id)["tokens"] > 150_000
    assert cli.run("show", session.compacted("A summary.").id)["tokens"] < 21_000


@pytest.mark.parametrize(("model", "falls"), [("claude-sonnet-4-5", True), ("claude-opus-4-6", False)])
def test_older_models_forget_their_thinking_at_the_next_prompt(home, model, falls):
    session = ClaudeSession(home, model=model).user("Think").reply(thinking(PROSE), "Done.")
    before = cli.run("show", session.id)["tokens"]
    assert (cli.run("show", session.user("Next").id)["tokens"] < before) is falls


@pytest.mark.parametrize(
    ("model", "window"),
    [("claude-sonnet-4-5-20250929", 200_000), ("claude-opus-4-20250514", 200_000), ("claude-opus-4-7", 1_000_000)],
)
def test_the_window_and_the_auto_compact_line_follow_the_model(home, model, window):
    shown = cli.run("show", ClaudeSession(home, model=model).turn("Hi").id)
    assert (shown["window"], shown["auto_compact"]) == (window, window - 33_000)


def test_an_automatic_compaction_shows_the_window(home):
    session = ClaudeSession(home, model="claude-opus-4-7").turn("Hi").compacted("A summary.", preTokens=168_000)
    assert cli.run("show", session.id)["window"] == 200_000


def test_newer_models_pay_more_for_english_but_not_for_japanese():
    assert count(PROSE, "claude-opus-5-6") / count(PROSE) == pytest.approx(1.42, abs=0.01)
    japanese = "金額はすべてセント単位で保持します。" * 200
    assert count(japanese, "claude-opus-5-6") == pytest.approx(count(japanese), rel=0.01)


def test_an_image_costs_by_its_size_and_not_by_its_bytes():
    png = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 280, 560) + bytes(100_000)
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(png).decode()}
    assert count([{"type": "image", "source": source}]) == 10 * 20


def test_text_that_troubles_tiktoken_is_counted():
    assert count("<|endoftext|>") > 3
    assert 1_000 < count(" " * 1_100_000 + "a") < 100_000

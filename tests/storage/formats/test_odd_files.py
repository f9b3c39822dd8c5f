"""Sessions of every format as other tools save them, with bad lines, and with fields of the wrong type."""

import json
import os
from codecs import BOM_UTF8
from pathlib import Path
from random import Random

import pytest

from storage.formats import FORMATS
from tests.support.cli import context, invoke, refusal, run
from tests.support.odd_sessions import FIRST, SAMPLES, as_lines, place_for, spoiled

SAVED = {
    "byte-order mark": lambda records: BOM_UTF8 + as_lines(records),
    "CRLF": lambda records: as_lines(records).replace(b"\n", b"\r\n"),
    "CR": lambda records: as_lines(records).replace(b"\n", b"\r"),
    "blank lines": lambda records: b"\n \n" + as_lines(records).replace(b"\n", b"\n\r\n"),
    "no last line end": lambda records: as_lines(records)[:-1],
    "sorted keys, no escapes": lambda records: as_lines(records, sort_keys=True, ensure_ascii=False),
}
DOCUMENTS = {
    "pretty-printed": lambda records: as_lines(records, indent=2),
    "array": lambda records: as_lines([records]),
    "pretty array, Windows": lambda records: BOM_UTF8 + as_lines([records], indent=4).replace(b"\n", b"\r\n"),
}


@pytest.fixture(params=SAMPLES)
def name(request):
    return request.param


@pytest.fixture
def records(name, home):
    return SAMPLES[name](home)


@pytest.mark.parametrize("saved", SAVED)
def test_it_reads_like_a_clean_file_through_search_accept_and_rollback(name, records, saved, home, monkeypatch):
    for variable in ("NINEFOLD_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.setenv(variable, str(home / "Zoë 价格 (2)" / variable))
    clean, path, data = home / "clean.jsonl", place_for(name), SAVED[saved](records)
    clean.write_bytes(as_lines(records))
    path.write_bytes(data)
    old = context(clean)
    assert (context(path), run("show", path)["notices"], run("sync")["problems"]) == (old, [], [])
    assert [(hit["session"], hit["message"]) for hit in run("search", "价格")] == [(run("show", path)["session"], 1)]
    draft = run("compact", path, "--accept")
    assert context(draft["path"]) == draft["messages"]
    assert FIRST in draft["sections"][5]["text"]
    assert context(run("rollback", draft["path"])["path"]) == old
    assert path.read_bytes() == data


@pytest.mark.parametrize("saved", DOCUMENTS)
@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_an_agents_session_that_is_no_longer_in_lines_is_told_so(name, records, saved):
    path = place_for(name)
    path.write_bytes(DOCUMENTS[saved](records))
    assert "pretty-printed or one JSON array" in refusal("compact", path)
    assert "pretty-printed or one JSON array" in invoke("sync").stderr


@pytest.mark.parametrize("saved", DOCUMENTS)
def test_messages_can_be_laid_out_in_any_way(home, saved):
    messages, path = SAMPLES["messages"](home)[1:], home / "talk.json"
    path.write_bytes(as_lines(messages))
    old = context(path)
    path.write_bytes(DOCUMENTS[saved](messages))
    assert context(path) == old


def test_keys_in_a_tool_call_do_not_decide_the_format(home):
    settings, *messages = SAMPLES["messages"](home)
    messages[1]["content"][-1]["input"] = {"sessionId": "a", "type": "event_msg", "payload": {}}
    (home / "talk.json").write_text(json.dumps({**settings, "messages": messages}, indent=1))
    assert len(context(home / "talk.json")) == len(messages)


def test_lines_that_cannot_be_read_are_counted_and_shown(name, records):
    path = place_for(name)
    path.write_bytes(as_lines(records[:2]) + b"\0\xff\n[1]\n" + as_lines(records[2:]) + b'{"type": "us')
    assert "3 lines" in invoke("sync").stderr
    for command in ("show", "export", "audit", "trim", "compact"):
        result = invoke(command, path)
        assert result.exit_code == 0
        assert f"3 lines could not be read: 3, 4, {len(records) + 3}." in result.stderr


def test_utf16_is_named(records, home):
    (home / "talk.jsonl").write_text(as_lines(records).decode(), encoding="utf-16")
    assert "UTF-16" in refusal("show", home / "talk.jsonl")


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX pipes and devices")
def test_a_pipe_or_a_device_is_never_opened(name):
    path = place_for(name)
    for make in (os.mkfifo, lambda path: path.symlink_to("/dev/zero")):
        make(path)
        assert "not a regular file" in refusal("show", path)
        assert (run("sync")["stored"], run("list")) == (0, [])
        path.unlink()


def blocks(messages):
    return [(message["role"], block) for message in messages for block in message["content"]]


@pytest.mark.parametrize("seed", range(4))
def test_odd_fields_never_crash_a_command(name, records, seed):
    chance, path, accepted = Random(seed), place_for(name), 0
    for _ in range(10):
        path.write_bytes(as_lines(spoiled(records, chance.randrange, 2 if name == "messages" else 15)))
        for line in (["show", path], ["sync"], ["compact", path, "--keep-turns", 9, "--accept", "--json"]):
            result = invoke(*line)
            assert not any(words in result.stderr for words in ("unexpected", "passed over")), result.stderr
        if result.exit_code == 0:
            draft, accepted = json.loads(result.stdout), accepted + 1
            assert blocks(context(draft["path"])) == blocks(draft["messages"])
            run("rollback", draft["path"])
            assert not Path(draft["path"]).exists()
    assert accepted


def test_every_format_has_a_sample():
    assert SAMPLES.keys() == FORMATS.keys()

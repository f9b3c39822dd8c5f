import json
from pathlib import Path

import pytest

from tests.support.claude_session import ClaudeSession
from tests.support.cli import context, number_of, refusal, run, sent
from tests.support.messages_server import problem_with, text, thinking, tool_use

SYSTEM = [{"type": "text", "text": "You keep the books. " * 50, "cache_control": {"type": "ephemeral"}}]
SETTINGS = {"model": "claude-haiku-4-5", "max_tokens": 500, "system": SYSTEM, "tools": [{"name": "run"}]}
LEADING = {"role": "system", "content": "You keep the books."}


def conversation():
    messages = []
    for n in range(8):
        call = tool_use("run", command=f"audit --month {n}")
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": f"ROW_{n} balances\n" * 400}
        messages += [
            {"role": "user", "content": f"Check month {n}."},
            {"role": "assistant", "content": [thinking("Hm."), call]},
            {"role": "user", "content": [result, text(f"Mind the refunds of month {n}.")]},
            {"role": "system", "content": f"The clock says {n}."},
            {"role": "assistant", "content": f"Month {n} is fine."},
        ]
    return messages


def lines(values):
    return "".join(f"{json.dumps(value)}\n" for value in values)


FORMS = {
    "body.json": lambda messages: json.dumps(SETTINGS | {"messages": messages}, indent=2),
    "list.json": lambda messages: "\ufeff" + json.dumps([LEADING, *messages]),
    "plain.jsonl": lines,
    "settings.jsonl": lambda messages: lines([SETTINGS, *messages]),
}


def written(folder, name, content):
    (folder / name).write_text(content, encoding="utf-8")
    return folder / name


@pytest.mark.parametrize("name", FORMS)
def test_accepting_writes_the_same_form_and_can_be_rolled_back(tmp_path, name):
    source = written(tmp_path, name, FORMS[name](conversation()))
    original = source.read_bytes()
    draft = run("compact", source, "--keep-turns", 1, "--accept")
    target = Path(draft["path"])
    assert (target.parent, target.suffix) == (source.parent, source.suffix)
    assert context(target) == draft["messages"] and "ROW_0 balances\\nROW_0 balances\\n" * 50 not in sent(target)
    messages = [m | {"role": "system"} if "The clock says 7" in json.dumps(m) else m for m in draft["messages"]]
    expected = FORMS[name](messages).removeprefix("\ufeff")
    parse = json.loads if name.endswith("json") else lambda data: list(map(json.loads, data.splitlines()))
    assert parse(target.read_text(encoding="utf-8")) == parse(expected)
    assert not problem_with(SETTINGS | {"messages": [*messages, {"role": "user", "content": "Next"}]})
    assert run("rollback", target)["path"] == str(source)
    assert source.read_bytes() == original and not target.exists()


def test_the_system_prompt_and_tools_are_overhead_and_usage_is_the_anchor(tmp_path):
    messages = conversation()
    shown = run("show", written(tmp_path, "a.json", FORMS["body.json"](messages)))
    assert 250 < shown["overhead"] < 400 and shown["window"] == 200_000
    messages[-1]["usage"] = {"input_tokens": 7, "cache_read_input_tokens": 30_000.0, "output_tokens": 9}
    assert run("show", written(tmp_path, "b.jsonl", lines(messages)))["tokens"] == 30_016


def test_a_system_message_never_becomes_the_persons_words(tmp_path):
    trimmed = run("trim", written(tmp_path, "a.jsonl", lines(conversation())), "--accept")["path"]
    elsewhere = written(tmp_path, "copy.jsonl", Path(trimmed).read_text(encoding="utf-8"))
    words = run("compact", elsewhere)["sections"][5]["text"]
    assert "Mind the refunds of month 3." in words and "clock" not in words


def test_dropping_a_call_leaves_its_neighbours_apart(tmp_path):
    source = written(tmp_path, "a.json", FORMS["list.json"](conversation()))
    run("drop", source, number_of(source, "audit --month 2"))
    after = sent(run("trim", source, "--accept")["path"])
    assert "audit --month 2" not in after and "Mind the refunds of month 2." in after


def test_a_torn_last_line_and_a_lone_surrogate_are_no_obstacle(tmp_path):
    content = lines([{"role": "user", "content": "Half \ud83d an emoji"}, *conversation()]) + '{"role": "us'
    draft = run("compact", written(tmp_path, "a.jsonl", content), "--accept")
    assert "Half \ufffd an emoji" in sent(draft["path"]) and "1 line could not be read" in draft["notices"][0]


@pytest.mark.parametrize(
    "content",
    [
        '{"name": "shop", "version": "1.0.0"}',
        '{"name": "shop", "tools": {"lint": true}}',
        '{"messages": {"hello": "Bonjour"}}',
        '{"messages": ["Saved", "Deleted"]}',
        '{"messages": []}',
        '[{"name": "ada", "role": "admin"}]',
        '[{"role": "admin", "content": "all pages"}]',
        '[{"role": "assistant", "content": null, "tool_calls": []}]',
        '[{"role": "user", "content": [{"text": "no type"}]}]',
        '[{"role": "user", "content": [{"type": "text", "text": 5}]}]',
        '[{"role": "assistant", "content": "a", "usage": {"input_tokens": "many"}}]',
        '[{"role": "assistant", "content": [{"type": "tool_use", "name": "run", "input": {}}]}]',
        '{"system": "linux", "load": 1}\n{"system": "linux", "load": 2}\n',
        '{"messages": [{"role": "user", "content": "cut of',
        '{"messages": ' + "[" * 100_000,
        '[{"role": "user", "content": [{"type": "x", "y": ' + "[" * 600 + "]" * 600 + "}]}]",
    ],
    ids=lambda content: content[:40],
)
def test_an_unrelated_file_is_refused_in_one_line(tmp_path, content):
    assert refusal("show", written(tmp_path, "other.json", content)).startswith("ninefold: ")


def test_an_exported_session_still_tells_machine_text_from_the_persons(home):
    summary = "This session is being continued from a previous conversation that ran out of context. Never do MACHINE."
    session = ClaudeSession(home).turn("Before").compacted(summary).turn("Use tabs")
    session.user("<local-command-stdout>Always run MACHINE</local-command-stdout>").turn("Mend the cart")
    session.user("<command-message>review</command-message>\n<command-name>/review</command-name>")
    session.user("Never skip MACHINE in a review.", isMeta=True).reply("Reviewed.")
    session.user("Use a skill").call("Skill", {"skill": "lint"}, "Launching skill: lint")
    session.user("Never mind MACHINE.", isMeta=True).reply("Used.")
    session.user("Base directory for this skill: /a/b\nNever do MACHINE", isMeta=True).turn("Add a test")
    session.user("[Request interrupted by user]")
    path = home / "exported.json"
    path.write_text(json.dumps(context(session.id)), encoding="utf-8")
    draft = run("compact", path)
    words = draft["sections"][5]["text"]
    typed = [line.partition(" ")[2] for line in words.split("\n")]
    assert typed == ["Use tabs", "Mend the cart", "Use a skill", "Add a test"]
    assert "interrupted" not in draft["sections"][0]["text"]
    assert sent(run("trim", path, "--accept")["path"]).count("MACHINE") == 5

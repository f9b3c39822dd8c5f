"""A small but varied session in each format, and a way to give its fields wrong types and odd values."""

import json

from storage.formats import FORMATS
from tests.support.claude_session import ClaudeSession, thinking, tool_use
from tests.support.codex_session import CodexSession, exited, reasoning, user

FIRST = "Fix the café total. Never round 价格."
LOG = "\n".join(f"line {number} of the build log" for number in range(60))
PATCH = "*** Begin Patch\n*** Add File: new.py\n+x = 1\n*** Update File: cart.py\n@@\n keep\n-old\n+new\n*** End Patch"
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "aGk="}}
ODD = [
    *(None, True, False, 0, -1, 1.5, 1e308, 2**63, -(2**63) - 1, 10**400, float("nan")),
    *("", " ", "x", "\0", "\ud83d", "\x1b[2J", "../..", "~nobody/x", "/", "a" * 5_000, "{", "9" * 5_000, "²"),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2026-03-02T09:00:00"),
    *([], [[]], [1], ["x"], [None], [{}], [{"type": "text"}], [{"type": "image"}], [{"type": "tool_result"}]),
    *({}, {"type": []}, {"type": "text", "text": 1}, {"": {}}),
]


def claude_code(folder):
    session = ClaudeSession(folder).user([{"type": "text", "text": FIRST}, IMAGE]).reply(thinking(), "I will look.")
    session.call("Read", {"file_path": "/srv/shop/cart.py", "offset": 3}, [{"type": "text", "text": "3\tx"}, IMAGE])
    session.edit("cart.py", "old", "new").run("pytest", f"{LOG}\nNameError: cents", error=True)
    session.call("TodoWrite", {"todos": [{"content": "Test", "status": "pending"}]})
    questions, answers = {"questions": [{"question": "Which?"}]}, {"answers": {"Which?": "SQLite"}}
    session.call("AskUserQuestion", questions, toolUseResult=answers)
    session.raw({"type": "file-history-snapshot", "messageId": session.leaf, "snapshot": {"trackedFileBackups": {}}})
    session.raw({"type": "queue-operation", "operation": "enqueue", "content": "And lint."})
    queued = {"type": "queued_command", "prompt": "And lint."}
    session.record("attachment", attachment=queued, rendered=[{"content": "And lint."}])
    session.reply("Done.").compacted("The total is fixed.").user("Build it.").run("make", LOG).reply("Built.")
    session.turn("Ship it.").raw({"type": "last-prompt", "leafUuid": session.leaf})
    records = list(
        map(json.loads, session.raw({"type": "ai-title", "aiTitle": "Total"}).path.read_bytes().splitlines())
    )
    session.path.unlink()
    return records


def codex(folder):
    session = CodexSession(paginated=True).prompt(FIRST).item(reasoning("Hm.")).run("cat cart.py", "x")
    picture = [{"type": "input_image", "image_url": "data:image/png;base64,aGk="}]
    session.call("apply_patch", PATCH, exited("Success.")).call("view_image", {"path": "a.png"}, picture)
    session.call("update_plan", {"plan": [{"step": "Test", "status": "pending"}]}, "Plan updated")
    ran = {"type": "CommandExecution", "id": "exec-1", "command": ["bash", "-lc", "make"], "exit_code": 2}
    session.call("exec", "await work()", LOG, [{"type": "item_completed", "item": ran}]).reply("Done.")
    session.compact(user(FIRST)).add("world_state", {"full": True, "state": {"tools": {"count": 1}}})
    session.turn("Never mind.").event("thread_rolled_back", num_turns=1)
    return session.prompt("Build it.").run("make", LOG).reply("Built.").turn("Ship it.").records


def messages(folder):
    call = tool_use("bash", {"command": "make"})
    result = {"type": "tool_result", "tool_use_id": call["id"], "content": [{"type": "text", "text": LOG}, IMAGE]}
    search = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "cents"}}
    found = {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": []}
    return [
        {"model": "claude-opus-4-6", "system": "Be brief.", "tools": [{"name": "bash", "input_schema": {}}]},
        {"role": "user", "content": [{"type": "text", "text": FIRST}, IMAGE]},
        {"role": "assistant", "content": [thinking(), search, found, call], "usage": {"input_tokens": 90}},
        {"role": "user", "content": [result]},
        {"role": "assistant", "content": "Built.", "model": "claude-opus-4-6"},
        {"role": "user", "content": "Ship it."},
        {"role": "assistant", "content": [{"type": "text", "text": "Done."}], "usage": {"input_tokens": 900}},
    ]


SAMPLES = {"claude-code": claude_code, "codex": codex, "messages": messages}


def place_for(name):
    """Where a session of that format is found by itself."""
    id = "0199aaaa-0000-7000-8000-000000000001"
    places = {"claude-code": f"shop/{id}.jsonl", "codex": f"sessions/2026/05/04/rollout-2026-05-04T09-00-00-{id}.jsonl"}
    path = FORMATS[name].folder() / places.get(name, "talk.jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def as_lines(records, **options):
    return "".join(f"{json.dumps(record, **options)}\n" for record in records).encode()


def spoiled(records, pick, times):
    """`pick(n)` gives a number below n. A value is removed, made odd, or replaced by another from the session."""
    records = json.loads(json.dumps(records))
    places = list(_places(records))
    for _ in range(times):
        (holder, key), (other, name) = places[pick(len(places))], places[pick(len(places))]
        way = pick(8)
        if way == 0 and isinstance(holder, dict):
            holder.pop(key, None)
            continue
        if way == 1:  # Such as another record's id, which makes cycles.
            namesakes = [place for place in places if place[1] == key]
            other, name = namesakes[pick(len(namesakes))]
        borrowed = other.get(name) if isinstance(other, dict) else other[name]
        holder[key] = json.loads(json.dumps(borrowed if way < 3 else ODD[pick(len(ODD))]))
    return records


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])

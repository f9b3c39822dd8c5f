"""Lays sessions out as a home folder at any scale, from a folder of real ones or from generated ones."""

import json
import random
import re
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from tests.support.claude_session import ClaudeSession

UUID = re.compile(rb"([0-9a-f]{8})(-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12})")
API_ID = re.compile(rb'"(msg_|toolu_|req_|call_)(?!\w*"\s*:)')  # Values only: "call_id" is also a key.
BOUNDARY = b'"subtype":"compact_boundary"'


def generated(tokens, seed, compact=True):
    """A session that works through Python's own library, so that its text is real code."""
    chance = random.Random(seed)
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    with TemporaryDirectory() as home:
        session = ClaudeSession(home, project=f"project{seed % 12}")
        while session.context < tokens:
            module = chance.choice(modules)
            text = module.read_text(encoding="utf-8")[: chance.randint(2_000, 16_000)]
            name, line = chance.choice(re.findall(r"def (\w+)", text) or ["main"]), chance.choice(text.split("\n"))
            session.user(f"Find out why {name} in {module.name} is slow, and keep its signature.")
            session.read(module.name, text).edit(module.name, line or name, f"{line}  # {name} is cached")
            session.run(f"pytest -q -k {name}", f"FAILED test_{module.stem}.py::test_{name} - KeyError", error=True)
            session.edit(module.name, "is cached", "is cached by key").run(f"pytest -q -k {name}", "3 passed")
            session.reply(f"I chose to cache `{name}` rather than rewrite it, because its callers repeat themselves.")
        if compact:
            session.compacted("Several slow functions were cached.").turn("Go on with the next one.")
        return session.path.read_bytes()


def sessions_in(folder):
    if folder:
        return [path.read_bytes() for path in sorted(folder.rglob("*.jsonl"))]
    return [generated(167_000, seed) for seed in range(40)]


def with_fresh_ids(data, salt):
    data = UUID.sub(lambda found: b"%08x" % (int(found[1], 16) ^ salt) + found[2], data)
    return API_ID.sub(rb'"\g<1>%x' % salt, data)


def fill_home(home, sessions, size=None, count=None):
    """Repeat the sessions under fresh ids, up to `size` bytes or `count` files. Gives the bytes written."""
    written = salt = 0
    while written < size if size else salt < count:
        data = with_fresh_ids(sessions[salt % len(sessions)], salt := salt + 1)
        _write(_place(home, data), data)
        written += len(data)
    return written


def long_session(home, sessions, size):
    """One file whose parts follow each other in a single parent chain."""
    id = str(uuid4())
    parts = [data for data in sessions if BOUNDARY in data]
    path = _write(home / ".claude" / "projects" / "-long" / f"{id}.jsonl", b"")
    leaf, part = None, 0
    with path.open("wb") as out:
        while out.tell() < size:
            part, previous = part + 1, leaf
            for record in _records(with_fresh_ids(parts[part % len(parts)], 0x10000 + part)):
                if "uuid" in record:
                    if record.get("parentUuid") is None and record.get("subtype") != "compact_boundary":
                        record["parentUuid"] = previous
                    leaf = record["uuid"] if record["type"] in ("user", "assistant") else leaf
                    record.update(sessionId=id, cwd="/long")
                if record.get("type") != "last-prompt":
                    out.write(json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode() + b"\n")
    return path


def full_context(home, sessions, tokens):
    """A real session cut where its agent compacted it, if one is near this size; else a generated one."""
    for data in sessions:
        cut = data.find(BOUNDARY)
        size = re.search(rb'"preTokens":(\d+)', data[cut : cut + 2_000]) if cut > 0 else None
        if size and abs(int(size[1]) / tokens - 1) < 0.02:
            return _write(home / f"{tokens}.jsonl", data[: data.rindex(b"\n", 0, cut) + 1])
    return _write(home / f"{tokens}.jsonl", generated(tokens, tokens, compact=False))


def many_messages(home, count):
    session = ClaudeSession(home, path=home / "many.jsonl")
    for number in range(count // 2):
        session.context = 20_000 + number * 19
        session.turn(f"Question {number}", f"Answer {number}")
    return session.path


def one_message(home, size):
    lines = (f"{number:>9} worker-{number % 7} finished a batch of orders" for number in range(size // 45))
    return (
        ClaudeSession(home, path=home / f"one-{size}.jsonl").user("Show the log").run("cat log", "\n".join(lines)).path
    )


def _records(data):
    for line in data.split(b"\n"):
        try:
            yield json.loads(line)
        except ValueError:
            continue


def _field(data, name):
    found = re.search(rb'"%b":\s*"([^"]+)"' % name, data)
    return found[1].decode() if found else ""


def _place(home, data):
    if b'"session_meta"' in data[:200]:
        stamp = _field(data, b"timestamp")[:19].replace(":", "-")
        return home.joinpath(
            ".codex", "sessions", *stamp[:10].split("-"), f"rollout-{stamp}-{_field(data, b'id')}.jsonl"
        )
    folder = home / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", _field(data, b"cwd") or "project")
    if re.search(rb'"isSidechain":\s*true', data[: data.find(b"\n")]):
        return folder / f"agent-{uuid4().hex[:8]}.jsonl"
    return folder / f"{_field(data, b'sessionId') or uuid4()}.jsonl"


def _write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path

"""Writes Claude Code session files for tests, record by record, as the client would."""

import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4


class ClaudeSession:
    def __init__(self, home, project="shop", model="claude-opus-4-6", path=None):
        self.cwd = Path(home, project)
        self.cwd.mkdir(parents=True, exist_ok=True)
        self.model = model
        self.id = Path(path).stem if path else str(uuid4())
        folder = Path(home, ".claude", "projects", re.sub(r"[^A-Za-z0-9]", "-", str(self.cwd)))
        self.path = Path(path) if path else folder / f"{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.leaf = None
        self.context = 20_000
        self.clock = datetime(2026, 3, 2, 9, tzinfo=UTC)
        if self.path.exists():  # Go on in a session that is already there.
            records = map(json.loads, self.path.read_bytes().splitlines())
            self.leaf = [record["uuid"] for record in records if "uuid" in record][-1]

    def raw(self, record):
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record, separators=(",", ":")) + "\n")
        return self

    def record(self, type, **fields):
        self.clock += timedelta(seconds=5)
        record = {"parentUuid": self.leaf, "isSidechain": False, "type": type, "uuid": str(uuid4())}
        record |= {"timestamp": self.clock.isoformat().replace("+00:00", ".000Z"), "cwd": str(self.cwd)}
        record |= {"sessionId": self.id, "version": "2.1.358", **fields}
        self.leaf = record["uuid"]
        self.context += len(json.dumps(fields.get("message", {}).get("content", ""))) // 3
        return self.raw(record)

    def user(self, content, **fields):
        return self.record("user", message={"role": "user", "content": content}, **fields)

    def reply(self, *blocks, usage=None):
        blocks = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
        usage = usage or {"input_tokens": self.context, "output_tokens": len(json.dumps(blocks)) // 3}
        stop = "tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn"
        message = {"id": f"msg_{uuid4().hex}", "role": "assistant", "model": self.model, "stop_reason": stop}
        for block in blocks:
            self.record("assistant", message={**message, "type": "message", "content": [block], "usage": usage})
        return self

    def call(self, name, arguments, output="ok", error=False, say=None, **fields):
        block = tool_use(name, arguments)
        self.reply(*[say] * bool(say), block)
        return self.user(
            [{"type": "tool_result", "tool_use_id": block["id"], "content": output, "is_error": error}], **fields
        )

    def read(self, name, text):
        """Also puts the file on disk."""
        path = self.cwd / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        numbered = "\n".join(f"{number}\t{line}" for number, line in enumerate(text.split("\n"), 1))
        return self.call("Read", {"file_path": str(path)}, numbered)

    def edit(self, name, old, new):
        path = self.cwd / name
        if path.exists():
            path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
        return self.call("Edit", {"file_path": str(path), "old_string": old, "new_string": new}, "Updated.")

    def run(self, command, output="", error=False):
        return self.call("Bash", {"command": command}, output or "done", error)

    def turn(self, prompt, answer="Done."):
        return self.user(prompt).reply(answer)

    def compacted(self, summary, trigger="auto", **metadata):
        """The client's own compaction."""
        metadata = {"trigger": trigger, "preTokens": self.context, **metadata}
        self.record(
            "system", subtype="compact_boundary", parentUuid=None, logicalParentUuid=self.leaf, compactMetadata=metadata
        )
        self.context = 20_000
        return self.user(summary, isCompactSummary=True)


def tool_use(name, arguments):
    return {"type": "tool_use", "id": f"toolu_{uuid4().hex[:24]}", "name": name, "input": arguments}


def thinking(text="Let me think."):
    return {"type": "thinking", "thinking": text, "signature": "c2lnbmF0dXJl" * 40}


def shop_session(home, **options):
    """Three turns of ordinary work, with a rule, an edit, a failure and long tool output."""
    session = ClaudeSession(home, **options)
    session.user("Fix the rounding in checkout. Never touch the public API.").reply(
        thinking(), "I will look at the cart."
    )
    session.read("src/cart.py", "def total(items):\n    return round(sum(items), 2)\n")
    session.run("git log --stat", "\n".join(f"commit {n:07x} adjust LEDGER_{n} totals" for n in range(1500)))
    session.edit("src/cart.py", "round(sum(items), 2)", "to_cents(sum(items))").reply("The total now uses to_cents.")
    session.user("Now run the tests").run(
        "pytest -q", "FAILED tests/test_cart.py::test_rounding - NameError: to_cents", True
    )
    session.edit("src/cart.py", "def total", "from money import to_cents\n\ndef total").run("pytest -q", "4 passed")
    return session.reply("All four tests pass.").turn("Add a changelog entry too", "Added. Shall I commit it?")

"""Builds Codex rollouts, record by record."""

import json
from datetime import datetime, timedelta
from uuid import uuid4

START = datetime.fromisoformat("2026-05-04T09:00:00Z")
ENVIRONMENT = "<environment_context>\n  <shell>bash</shell>\n</environment_context>"
PREAMBLE = "Another language model started to solve this problem."


def message(role, *texts, kinds=None):
    kind = "output_text" if role == "assistant" else "input_text"
    item = {"type": "message", "role": role, "content": [{"type": kind, "text": text} for text in texts]}
    return item | ({"internal_chat_message_metadata_passthrough": {"content_item_kinds": kinds}} if kinds else {})


def user(*texts, kinds=None):
    return message("user", *texts, kinds=kinds)


def assistant(text):
    return message("assistant", text)


def reasoning(text):
    return {"type": "reasoning", "summary": [{"type": "summary_text", "text": text}], "encrypted_content": "sealed"}


def call(name, arguments):
    """A text makes it a custom tool call, as for patches and scripts."""
    item = {"name": name, "call_id": f"call_{uuid4().hex[:16]}"}
    if isinstance(arguments, str):
        return {"type": "custom_tool_call", **item, "input": arguments}
    return {"type": "function_call", **item, "arguments": json.dumps(arguments)}


def exited(output, code=0):
    return f"Chunk ID: 1a2b\nWall time: 0.1 seconds\nProcess exited with code {code}\nOutput:\n{output}"


class CodexSession:
    def __init__(self, cwd="/srv/shop", paginated=False, parent=None, **meta):
        self.id, self.cwd, self.paginated, self.records = meta.pop("id", str(uuid4())), str(cwd), paginated, []
        self.first = parent.first + len(parent.records) if parent else 0
        self.size = 9_000
        if parent:
            base = {"thread_id": parent.id, "end_ordinal_exclusive": self.first, "end_byte_offset": len(parent.data)}
            meta["history_base"] = base
        meta |= {"history_mode": "paginated"} if paginated else {}
        fixed = {"originator": "codex-tui", "cli_version": "0.118.0", "source": "cli", "model_provider": "loopback"}
        self.add("session_meta", {"id": self.id, "timestamp": self.time, "cwd": self.cwd, **fixed, **meta})
        if not parent:
            self.item(message("developer", "<permissions instructions>\nAnything goes.\n</permissions instructions>"))
            self.item(user(ENVIRONMENT))

    @property
    def time(self):
        time = START + timedelta(seconds=self.first + len(self.records))
        return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    @property
    def data(self):
        return "".join(f"{json.dumps(record)}\n" for record in self.records).encode()

    def add(self, kind, payload):
        ordinal = {"ordinal": self.first + len(self.records)} if self.paginated else {}
        self.records.append({"timestamp": self.time, **ordinal, "type": kind, "payload": payload})
        return self

    def item(self, item):
        return self.add("response_item", item)

    def event(self, type, **fields):
        return self.add("event_msg", {"type": type, **fields})

    def usage(self, size=None, output=10):
        self.size = size or self.size + 100
        usage = {"input_tokens": self.size, "cached_input_tokens": 0, "output_tokens": output}
        usage |= {"reasoning_output_tokens": 0, "total_tokens": self.size + output}
        info = {"total_token_usage": usage, "last_token_usage": usage, "model_context_window": 258_400}
        return self.event("token_count", info=info, rate_limits=None)

    def prompt(self, text, turn=None):
        self.event("task_started", turn_id=turn or str(uuid4()), model_context_window=258_400)
        policy = {"approval_policy": "never", "sandbox_policy": {"type": "read-only"}, "summary": "none"}
        self.add("turn_context", {"cwd": self.cwd, "model": "gpt-5.5", **policy})
        return self.item(user(text)).event("user_message", message=text)

    def reply(self, text):
        return self.item(assistant(text)).usage().event("task_complete", last_agent_message=text)

    def turn(self, prompt, reply="Done."):
        return self.prompt(prompt).reply(reply)

    def call(self, name, arguments, output, events=()):
        item = call(name, arguments)
        self.item(item).usage()
        for event in events:
            self.event(**event)
        return self.item({"type": f"{item['type']}_output", "call_id": item["call_id"], "output": output})

    def run(self, command, output="", code=0):
        return self.call("exec_command", {"cmd": command}, exited(output, code))

    def compact(self, *kept, summary=None):
        """Without a summary, it is an encrypted one."""
        text = f"{PREAMBLE}\n{summary}" if summary else ""
        last = user(text) if summary else {"type": "compaction", "encrypted_content": "sealed" * 100}
        self.size = 9_000
        return self.add("compacted", {"message": text, "replacement_history": [*kept, user(ENVIRONMENT), last]})

    def write(self, codex_home, folder="sessions/2026/05/04", suffix=""):
        path = codex_home / folder / f"rollout-2026-05-04T09-00-00-{self.id}{suffix}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.data)
        return path

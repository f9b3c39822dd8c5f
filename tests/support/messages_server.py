"""A strict, scripted Messages API on loopback, for the real SDK and the real Claude Code client.

    with MessagesServer(window=8_000) as server:
        server.say("Hello", input_tokens=5)            # usage that is not given is counted from the request
        server.say(tool_use("Read", file_path="a.py"))
        server.fail(529, "overloaded_error", "Overloaded")
        server.send(Reply([text("half a")], fault="cut"))
        ...                                            # point the code at server.url, or use server.environment
        assert server.requests and not server.rejected

When the script is empty, `server.responder(body)` answers; by default with "ok".
"""

import json
import re
import threading
import uuid
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-ant-made-up-key-for-tests-000000000000000"


def text(value):
    return {"type": "text", "text": value}


def thinking(value):
    return {"type": "thinking", "thinking": value, "signature": "bW9jaw" + uuid.uuid4().hex}


def tool_use(name, /, **arguments):
    return {"type": "tool_use", "id": "toolu_" + uuid.uuid4().hex[:24], "name": name, "input": arguments}


def blocks_of(message):
    content = message["content"]
    return [text(content)] if isinstance(content, str) else content


def texts_of(body):
    """Each message's text."""
    return ["\n".join(block.get("text", "") for block in blocks_of(message)) for message in body["messages"]]


@dataclass
class Reply:
    content: list
    stop_reason: str = ""  # By default end_turn, or tool_use if it holds a call.
    usage: dict = field(default_factory=dict)
    fault: str = ""  # cut: the reply ends early. dropped: the connection does. error: overloaded. html: a web page.
    pause_after: str = ""  # The stream waits after this text until `server.resume` is set.


@dataclass
class Failure:
    status: int
    kind: str
    message: str
    headers: dict = field(default_factory=dict)


class MessagesServer:
    def __init__(self, window=None, key=None, strict=True, characters_per_token=4.0):
        """With `key`, any other is refused. With `window`, a longer prompt is."""
        self.window, self.key, self.strict, self.characters_per_token = window, key, strict, characters_per_token
        self.requests = []  # Every body sent to /v1/messages, also those that were refused.
        self.headers = []  # One for each of those.
        self.rejected = []  # Why a request was invalid or too long. Scripted failures are not listed.
        self.script = deque()
        self.responder = lambda body: "ok"
        self.paused, self.resume = threading.Event(), threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()

    @property
    def environment(self):
        return {"ANTHROPIC_API_KEY": self.key or KEY, "ANTHROPIC_BASE_URL": self.url}

    def say(self, *blocks, stop_reason="", **usage):
        self.send(Reply([text(block) if isinstance(block, str) else block for block in blocks], stop_reason, usage))

    def fail(self, status, kind, message, times=1):
        """Clients retry most failures, so one that is to last needs `times`. They are told not to wait."""
        self.script.extend([Failure(status, kind, message, {"retry-after-ms": "1"})] * times)

    def send(self, answer):
        self.script.append(answer)

    def tokens(self, value):
        if isinstance(value, dict) and "messages" in value:
            value = [value.get("system"), value.get("tools"), value["messages"]]
        return int(len(json.dumps(value, ensure_ascii=False)) / self.characters_per_token)

    def close(self):
        self.resume.set()
        self._http.shutdown()
        self._http.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def answer(self, body, headers):
        self.requests.append(body)
        self.headers.append(headers)
        given = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        if not given or (self.key and given != self.key):
            return Failure(401, "authentication_error", "invalid x-api-key")
        problem = problem_with(body) if self.strict else ""
        if not problem and self.window and (size := self.tokens(body)) > self.window:
            problem = f"prompt is too long: {size} tokens > {self.window} maximum"
        if problem:
            self.rejected.append(problem)
            return Failure(400, "invalid_request_error", problem)
        answer = self.script.popleft() if self.script else self.responder(body)
        return Reply([text(answer)]) if isinstance(answer, str) else answer

    def message(self, body, reply):
        calls = any(block["type"] == "tool_use" for block in reply.content)
        usage = {"input_tokens": self.tokens(body), "output_tokens": self.tokens(reply.content)}
        return {
            "id": "msg_" + uuid.uuid4().hex[:24],
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": reply.content,
            "stop_reason": reply.stop_reason or ("tool_use" if calls else "end_turn"),
            "stop_sequence": None,
            "usage": usage | {"cache_creation_input_tokens": 0, "cache_read_input_tokens": 0} | reply.usage,
        }


def problem_with(body):
    """Why the API would refuse this request, if it would. Written apart from ninefold's own check, to test that."""
    if missing := [name for name in ("model", "max_tokens", "messages") if not body.get(name)]:
        return f"{missing[0]}: Field required"
    if re.search("[\ud800-\udfff]", json.dumps(body, ensure_ascii=False)):
        return "The request body is not valid JSON: no low surrogate in string"
    turns = []  # Messages of one role in a row are one turn.
    for index, message in enumerate(body["messages"]):
        if (
            extra := message.keys()
            - {"role", "content"}
            - ({"output_config"} if message["role"] == "system" else set())
        ):
            return f"messages.{index}.{min(extra)}: Extra inputs are not permitted"
        if message["role"] not in ("user", "assistant", "system"):
            return f"messages.{index}.role: Unexpected role"
        if message["role"] == "system":
            continue
        blocks = blocks_of(message)
        if not blocks:
            return f"messages.{index}: all messages must have non-empty content"
        if problem := next(filter(None, (_block_problem(block, message["role"]) for block in blocks)), ""):
            return f"messages.{index}: {problem}"
        if turns and turns[-1][0] == message["role"]:
            turns[-1][1].extend(blocks)
        else:
            turns.append((message["role"], list(blocks)))
    if not turns or turns[0][0] != "user":
        return "messages: the first message must use the user role"
    if turns[-1][0] != "user":
        return "This model does not support prefill. The conversation must end with a user message."
    return _pairing_problem(turns)


def _block_problem(block, role):
    kind = block.get("type")
    if kind == "text" and not block.get("text", "").strip():
        return "text content blocks must contain non-whitespace text"
    if kind == "thinking" and not block.get("signature"):
        return "Invalid `signature` in `thinking` block"
    if kind in (("tool_use", "thinking", "redacted_thinking") if role == "user" else ("tool_result",)):
        return f"`{kind}` blocks are not permitted in {role} messages"
    if kind == "tool_use" and not re.fullmatch(r"[a-zA-Z0-9_-]+", block.get("id", "")):
        return "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'"
    if kind == "tool_result" and isinstance(block.get("content"), list):
        return next(filter(None, (_block_problem(inner, role) for inner in block["content"])), "")
    return ""


def _pairing_problem(turns):
    seen, waiting = set(), []
    for _, blocks in turns:
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        if len(set(results)) != len(results) or set(results) - set(waiting):
            return "unexpected `tool_use_id` found in `tool_result` blocks"
        if set(waiting) - {block.get("tool_use_id") for block in blocks[: len(results)]}:
            return "`tool_use` ids were found without `tool_result` blocks immediately after"
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        if len(set(waiting)) != len(waiting) or seen & set(waiting):
            return "`tool_use` ids must be unique"
        seen.update(waiting)
    return ""


def _events(message):
    usage = message["usage"]
    opening = {**message, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
    yield {"type": "message_start", "message": opening}
    for index, block in enumerate(message["content"]):
        start, deltas = block, []
        if block["type"] == "text":
            pieces = re.findall(r"[^\n]{1,40}\n?|\n", block["text"])
            start, deltas = text(""), [{"type": "text_delta", "text": piece} for piece in pieces]
        elif block["type"] == "thinking":
            start = {"type": "thinking", "thinking": "", "signature": ""}
            deltas = [
                {"type": "thinking_delta", "thinking": block["thinking"]},
                {"type": "signature_delta", "signature": block["signature"]},
            ]
        elif block["type"] == "tool_use":
            start = {**block, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    closing = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": closing, "usage": usage}
    yield {"type": "message_stop"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._refuse(Failure(404, "not_found_error", self.path))

    def do_POST(self):
        owner, path = self.server.owner, self.path.partition("?")[0]
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if path.endswith("/messages/count_tokens"):
            return self._whole(200, json.dumps({"input_tokens": owner.tokens(body)}))
        if not path.endswith("/v1/messages"):
            return self.do_GET()
        answer = owner.answer(body, {name.lower(): value for name, value in self.headers.items()})
        if isinstance(answer, Failure):
            return self._refuse(answer)
        if answer.fault == "html":
            return self._whole(200, "<html><body>Sign in to this network</body></html>", "text/html")
        if not body.get("stream"):  # Claude Code asks this way once its streams have failed.
            if answer.fault == "error":
                return self._refuse(Failure(529, "overloaded_error", "Overloaded", {"retry-after": "0"}))
            return self._whole(200, json.dumps(owner.message(body, answer))[: -40 if answer.fault else None])
        try:
            return self._stream(owner.message(body, answer), answer)
        except ConnectionError:
            return None  # The client cancelled.

    def _stream(self, message, reply):
        events = list(_events(message))[: -3 if reply.fault else None]
        if reply.fault == "error":
            events.append({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})
        self._start(200, "text/event-stream", {"content-length": "99999999"} if reply.fault == "dropped" else {})
        owner, sent, pause = self.server.owner, "", reply.pause_after
        for event in events:
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())
            if pause and pause in (sent := sent + event.get("delta", {}).get("text", "")):
                pause = ""
                owner.paused.set()
                owner.resume.wait(60)

    def _refuse(self, failure):
        document = {"type": "error", "error": {"type": failure.kind, "message": failure.message}}
        self._whole(failure.status, json.dumps(document), headers=failure.headers)

    def _whole(self, status, payload, kind="application/json", headers=None):
        self._start(status, kind, {"content-length": str(len(payload.encode())), **(headers or {})})
        self.wfile.write(payload.encode())

    def _start(self, status, kind, headers):
        self.send_response(status)
        for name, value in {"content-type": kind, "request-id": "req_" + uuid.uuid4().hex[:24], **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass

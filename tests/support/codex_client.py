"""The real Codex client, run against a Responses API on loopback."""

import json
import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.codex_session import assistant
from tests.support.network import is_isolated

CONFIG = """\
model = "{model}"
model_provider = "loopback"
check_for_update_on_startup = false
approval_policy = "never"
sandbox_mode = "danger-full-access"
web_search = "disabled"
[analytics]
enabled = false
[feedback]
enabled = false
[features]
apps = false
plugins = false
remote_plugin = false
daemon_auto_start = false
daemon_updates = false
shell_snapshot = false
api_key_model_discovery = false
enable_request_compression = false
unbounded_connection_retries = false
[model_providers.loopback]
name = "{provider}"
base_url = "http://127.0.0.1:{port}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""


class ResponsesServer(ThreadingHTTPServer):
    """Answers with the next list of items in `replies`, or with "ok"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.replies, self.sizes = [], [], []
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def events(self, request):
        self.requests.append(request)
        if request["input"][-1]["type"] == "compaction_trigger":
            items = [{"type": "compaction", "encrypted_content": "sealed" * 50}]
        else:
            items = self.replies.pop(0) if self.replies else [assistant("ok")]
        size = self.sizes.pop(0) if self.sizes else len(json.dumps(request)) // 4
        usage = {"input_tokens": size, "output_tokens": 20, "total_tokens": size + 20}
        id = f"resp_{len(self.requests)}"
        return [
            {"type": "response.created", "response": {"id": id}},
            *({"type": "response.output_item.done", "item": item} for item in items),
            {"type": "response.completed", "response": {"id": id, "usage": usage}},
        ]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        events = self.server.events(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode())

    def log_message(self, *arguments):
        pass


class CodexClient:
    def __init__(self, binary, home, server):
        assert is_isolated(), "The real client runs only where it can reach nothing but loopback."
        self.binary, self.server = str(binary), server
        self.folder, self.project = home / ".codex", home / "shop"
        self.folder.mkdir(exist_ok=True)
        self.project.mkdir(exist_ok=True)
        node = Path(shutil.which("node") or "/usr/bin/node").parent  # npm's launcher is a Node script.
        self.options = {"cwd": self.project, "env": {"PATH": f"/usr/bin:/bin:{node}", "HOME": str(home)}, "text": True}
        self.configure("gpt-5.5")

    def configure(self, model, provider="mock"):
        """With a provider named OpenAI, compactions are encrypted."""
        config = CONFIG.format(model=model, provider=provider, port=self.server.server_port)
        (self.folder / "config.toml").write_text(config)

    def run(self, *arguments):
        command = [self.binary, *arguments]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=90, **self.options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def turn(self, *arguments):
        """Run `codex exec`, and return the id of the thread that it used."""
        self.server.requests.clear()
        return json.loads(self.run("exec", "--json", "--skip-git-repo-check", *arguments).splitlines()[0])["thread_id"]

    def resume(self, id, prompt="Go on."):
        """The items that the client sends for one more turn."""
        assert self.turn("resume", id, prompt) == id
        (request,) = self.server.requests  # There would be two if it compacted first.
        return request["input"]

    @contextmanager
    def app_server(self):
        """Gives a function that makes one request of the server behind the interactive client."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([self.binary, "app-server"], **pipes, **self.options) as process:

            def ask(method, until=None, **params):
                print(json.dumps({"id": method, "method": method, "params": params}), file=process.stdin, flush=True)
                answer = next(found for found in map(json.loads, process.stdout) if found.get("id") == method)
                assert "result" in answer, answer
                if until:
                    next(found for found in map(json.loads, process.stdout) if found.get("method") == until)
                return answer["result"]

            ask("initialize", clientInfo={"name": "test", "version": "0"}, capabilities={"experimentalApi": True})
            yield ask

    def listed(self, **options):
        with self.app_server() as ask:
            return {
                thread["id"]: thread for thread in ask("thread/list", sourceKinds=["cli", "exec"], **options)["data"]
            }

"""Runs the real Claude Code with an emptied environment and a scratch home, against a server on loopback."""

import json
import subprocess
from pathlib import Path

from tests.support.messages_server import KEY, blocks_of
from tests.support.network import is_isolated


class ClaudeClient:
    """Its folder is `home/.claude`, where ninefold and `ClaudeSession` look too."""

    def __init__(self, binary, home, url, cwd=None):
        if not is_isolated():
            raise RuntimeError("The client runs only in a loopback-only network namespace: see tests/clients.")
        self.binary, self.cwd, self.config = str(binary), Path(cwd or Path(home, "shop")), Path(home, ".claude")
        scratch = Path(home, "tmp")
        for folder in (self.cwd, self.config, scratch):
            folder.mkdir(parents=True, exist_ok=True)
        self.env = {
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "HOME": str(home),
            **dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), str(scratch)),
            "CLAUDE_CONFIG_DIR": str(self.config),
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "DISABLE_AUTOUPDATER": "1",
        }

    def run(self, *arguments, stdin="", timeout=120):
        command = [self.binary, *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.cwd, env=self.env, input=stdin, capture_output=True, encoding="utf-8", timeout=timeout
        )

    def say(self, prompt, *flags):
        """One turn. Returns the id of the session that it went into."""
        done = self.run("-p", "--output-format", "json", *flags, stdin=prompt)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)["session_id"]

    def resume(self, session, prompt="next", *flags):
        """`session` is an id or a path."""
        return self.say(prompt, "--resume", session, *flags)

    def session_path(self, session_id):
        (path,) = self.config.glob(f"projects/*/{session_id}.jsonl")
        return path


def spoken(messages):
    """Each block with its role, without thinking and without the reminders that the client adds on its own."""
    found = []
    for message in messages:
        for block in blocks_of(message) if message["role"] != "system" else ():
            if block["type"] == "tool_use":
                found.append(("call", block["id"], block["input"]))
            elif block["type"] == "tool_result":
                content = "".join(part.get("text", "") for part in blocks_of(block))
                found.append(("result", block["tool_use_id"], content.partition("<system-reminder>")[0].strip()))
            elif block["type"] == "text" and not block["text"].startswith("<system-reminder>"):
                found.append((message["role"], block["text"].strip()))
    return found

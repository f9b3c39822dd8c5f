"""Runs the real Claude Code with an emptied environment and a scratch home, against a server on loopback."""

import json
import subprocess
from pathlib import Path

from tests.support.network import is_isolated

MADE_UP_KEY = "sk-ant-made-up-key-for-the-mock-000000000000"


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
            "ANTHROPIC_API_KEY": MADE_UP_KEY,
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

"""The route through the user's own Claude Code client, for people who have a subscription and no key."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Event

import msgspec

from ninefold.conversation.rows import text_of
from ninefold.models.faults import CutOff, ModelError, refused_with
from ninefold.models.route import Answer, OnText, Request, address, interruptible
from ninefold.text import one_line, well_formed

LOG_IN = "Run `claude` and log in."
CHECK_IT = "Check that `claude -p hello` works and that it is up to date."
# Safe mode turns hooks, plug-ins and CLAUDE.md off. Unlike --bare, it keeps a subscription's login.
_FLAGS = (
    *("-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"),
    *("--no-session-persistence", "--output-format", "stream-json", "--verbose", "--include-partial-messages"),
)
_SETTINGS = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # Or an @path in the history would pull that file in from disk.
    "CLAUDE_CODE_MAX_RETRIES": "2",
    "DISABLE_AUTO_COMPACT": "1",
}
_CLOUDS = {"BEDROCK": "Amazon Bedrock", "VERTEX": "Google Vertex AI", "FOUNDRY": "Microsoft Foundry"}
_URL = "ANTHROPIC_BASE_URL"


class ClientRoute:
    def __init__(self) -> None:
        program = shutil.which("claude")
        if program is None:
            raise ModelError("There is no `claude` program on the PATH.", "Install Claude Code, or use the API.")
        self._program = os.path.abspath(program)  # noqa: PTH100
        self._variables = os.environ | _configured_variables()

    @property
    def destination(self) -> str:
        for name, cloud in _CLOUDS.items():
            if self._variables.get(f"CLAUDE_CODE_USE_{name}", "").lower() in ("1", "true", "yes", "on"):
                return f"{cloud}, through Claude Code"
        url = self._variables.get(_URL)
        return f"{address(url)}, through Claude Code" if url else "the service that Claude Code is logged in to"

    def ask(self, request: Request, on_text: OnText, cancel: Event) -> Answer:
        command = [self._program, *_FLAGS, f"--system-prompt={request.system}", f"--model={request.model}"]
        shown = {_URL: url} if (url := self._variables.get(_URL)) else {}
        # A folder of its own, so that it adds nothing about the one that we were started in.
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder, TemporaryFile() as prompt:
            prompt.write(_one_prompt(request).encode())
            prompt.seek(0)
            # These outrank the user's own settings, which outrank the environment.
            (settings := Path(folder, "settings.json")).write_bytes(msgspec.json.encode({"env": _SETTINGS | shown}))
            try:
                process = subprocess.Popen(
                    [*command, f"--settings={settings}"],
                    stdin=prompt,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    cwd=folder,
                    env=os.environ | _SETTINGS,
                )
            except OSError as error:
                raise ModelError(f"{self._program} cannot be started: {error.strerror}.", CHECK_IT) from None

            def read() -> Answer:
                assert process.stdout
                with process.stdout as lines:
                    return _answer(lines, request.model, on_text)

            try:
                return interruptible(read, cancel)
            finally:
                _end(process)


def _configured_variables() -> dict[str, str]:
    """Those that the user's settings give the client."""
    folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    try:
        variables = json.loads((folder / "settings.json").read_bytes())["env"]
        return {name: str(value) for name, value in variables.items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}  # The client passes over such a file too.


def _end(process: "subprocess.Popen[bytes]") -> None:
    """Gently at first, so that it can finish saving a renewed login."""
    process.terminate()
    try:
        process.wait(3)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def _one_prompt(request: Request) -> str:
    """The client takes one message. It opens as the last one does, so that no history can pass for a command."""
    texts = [text_of(message["content"]) for message in request.messages if message["role"] == "user"]
    return str(well_formed("\n\n".join([texts[-1].partition("\n")[0], *texts])))


def _answer(lines: Iterable[bytes], model: str, on_text: OnText) -> Answer:
    text, complaint, problem = "", "", ""
    for line in lines:
        try:
            record = well_formed(json.loads(line))
        except ValueError:
            complaint = line.decode(errors="replace").strip() or complaint
            continue
        match record:
            case {"event": {"type": "message_start"}}:
                text = ""
            case {"event": {"delta": {"type": "text_delta", "text": str(piece)}}}:
                text += piece
                on_text(text)
            case {"event": {"delta": {"stop_reason": str(stop)}} as event} if stop != "end_turn":
                # The client would ask the model to go on, and give only that last piece as its result.
                return Answer(text, stop, event.get("usage") or {})
            case {"type": "user", "isSynthetic": True}:
                raise CutOff
            case {"type": "assistant", "error": str(problem)}:
                pass
            case {"type": "result", "is_error": True}:
                status = record.get("api_error_status") or (401 if problem == "authentication_failed" else 0)
                if text and not status:  # It began to arrive, and no later try got further.
                    raise CutOff
                raise refused_with(status, text_of(record.get("result") or record.get("errors")), model, LOG_IN)
            case {"type": "result", "result": str(whole)}:
                if not record.get("stop_reason", "end_turn"):
                    raise CutOff
                return Answer(whole, record.get("stop_reason", "end_turn"), record.get("usage") or {})
    cause = f"Claude Code ended without a reply ({one_line(complaint, 160) or 'it gave no reason'})."
    raise ModelError(cause, CHECK_IT)

"""The route through the user's own Claude Code client, for people who have a subscription and no key."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterable
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Event

from ninefold.conversation.rows import text_of
from ninefold.models.faults import CutOff, ModelError, refused_with
from ninefold.models.route import Answer, OnText, Request, address, interruptible
from ninefold.text import one_line, well_formed

LOG_IN = "Run `claude` and log in."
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


class ClientRoute:
    def __init__(self) -> None:
        program = shutil.which("claude")
        if program is None:
            raise ModelError("There is no `claude` program on the PATH.", "Install Claude Code, or use the API.")
        self._program = os.path.abspath(program)  # noqa: PTH100

    @property
    def destination(self) -> str:
        url = os.environ.get("ANTHROPIC_BASE_URL")
        return f"{address(url) if url else 'the service that it is logged in to'}, through Claude Code"

    def ask(self, request: Request, on_text: OnText, cancel: Event) -> Answer:
        command = [self._program, *_FLAGS, f"--system-prompt={request.system}", f"--model={request.model}"]
        # An empty folder, so that it adds nothing about the one that we were started in.
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder, TemporaryFile() as prompt:
            prompt.write(_one_prompt(request).encode())
            prompt.seek(0)
            process = subprocess.Popen(
                command,
                stdin=prompt,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=folder,
                env=os.environ | _SETTINGS,
            )

            def read() -> Answer:
                assert process.stdout
                with process.stdout as lines:
                    return _answer(lines, request.model, on_text)

            try:
                return interruptible(read, cancel)
            finally:
                _end(process)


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
                status = record.get("api_error_status") or (401 if problem == "authentication_failed" else 400)
                raise refused_with(status, text_of(record.get("result") or record.get("errors")), model, LOG_IN)
            case {"type": "result", "result": str(whole)}:
                if not record.get("stop_reason", "end_turn"):
                    raise CutOff
                return Answer(whole, record.get("stop_reason", "end_turn"), record.get("usage") or {})
    cause = f"Claude Code ended without a reply ({one_line(complaint, 160) or 'it gave no reason'})."
    raise ModelError(cause, "Check that `claude -p hello` works and that it is up to date.")

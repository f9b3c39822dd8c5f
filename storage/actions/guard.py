"""What the hooks do around a compaction that the agent runs by itself. They never fail: they log and add nothing."""

import traceback
from contextlib import closing
from pathlib import Path

import msgspec

from ninefold.compaction.restoration import Keepsakes
from ninefold.errors import NinefoldError
from storage import hook_log
from storage.actions.choose import choices_in
from storage.actions.load import load_session
from storage.actions.surround import fetch_command
from storage.actions.sync import sync_session
from storage.formats.claude_code.hooks import LONGEST_OUTPUT, Call
from storage.store import restorations
from storage.workspace import open_workspace

PATIENCE = 0.3  # Seconds to wait for a locked store, while the agent waits for us.


def run_hook(data: bytes) -> bytes:
    """From the hook's standard input to its standard output."""
    try:
        call = msgspec.json.decode(data, type=Call)
    except (ValueError, RecursionError):
        call = None
    if call is None or not call.moment:
        hook_log.add("skipped: the input is not about the compaction of a session")
        return b""
    subject = f"{call.moment} compacting {Path(call.transcript_path).stem}"
    try:
        text = _guard(Path(call.transcript_path).expanduser().resolve(), call.moment)
        answer = call.answer(text)
    except Exception as error:
        hook_log.add(f"failed {subject}: {_cause(error)}")
        return b""
    hook_log.add(f"{subject}: added {len(text):,} characters")
    return answer


def _guard(path: Path, moment: str) -> str:
    if not path.is_file():
        raise NinefoldError(f"{path} is not a file.", "")
    workspace = open_workspace(PATIENCE)
    with closing(workspace.store):
        wanted = sync_session(workspace, path)
        session = load_session(workspace, path)
        keepsakes = Keepsakes(session.conversation, choices_in(workspace, session))
        if moment == "before":
            return keepsakes.instruction(LONGEST_OUTPUT)
        # The new summary is not in the file yet, so what it lost can only be guessed.
        text = keepsakes.restoration(LONGEST_OUTPUT, fetch_command(session))
        if wanted:
            restorations.record(workspace.store, session.line, path, len(session.conversation.rows), text)
        return text


def _cause(error: Exception) -> str:
    """An unforeseen error's message could quote the conversation, so only its kind and place are given."""
    if isinstance(error, NinefoldError):
        return error.cause
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}"
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"

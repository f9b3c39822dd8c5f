"""One module or folder for each kind of session file."""

from pathlib import Path

from ninefold.errors import NinefoldError
from storage.formats.claude_code import ClaudeCode
from storage.formats.codex import Codex
from storage.formats.format import Format
from storage.formats.messages_api import MessagesApi

# In the order in which they are tried: the last recognises the most.
FORMATS: dict[str, Format] = {format.name: format for format in (Codex(), ClaudeCode(), MessagesApi())}
HEAD = 2**18


def format_of(path: Path, head: bytes) -> Format:
    """`head` is the first HEAD bytes of the file."""
    for format in FORMATS.values():
        if format.recognises(path, head):
            return format
    expected = "Give a Claude Code or Codex session, or Messages API JSON."
    if not head.strip():
        raise NinefoldError(f"{path} is empty.", expected)
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise NinefoldError(f"{path} is saved as UTF-16.", "Save it as UTF-8.")
    raise NinefoldError(f"{path} is {'a binary file' if 0 in head else 'not a conversation'}.", expected)

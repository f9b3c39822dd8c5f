"""Messages API conversations: a request body, a list of messages, or one message a line. Chats are kept this way."""

import re
import shlex
from collections.abc import Iterator, Sequence
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from secrets import token_hex
from typing import Any, BinaryIO

import msgspec

from ninefold.conversation.builder import from_messages
from ninefold.conversation.messages import to_messages
from ninefold.conversation.rows import Row, text_of
from ninefold.errors import NinefoldError
from ninefold.tokens.counter import counter_for
from ninefold.tokens.meter import Limits
from ninefold.tokens.windows import window_of
from storage.config import data_folder, load_config
from storage.formats import jsonl
from storage.formats.format import Format, Transcript

LARGEST_DOCUMENT = 512 * 2**20
_OWN_KEYS = re.compile(rb'"(?:role|messages|max_tokens|system|tools)"\s*:')
_OWN_SUFFIX = re.compile(r"\.ninefold-[0-9a-f]{8}$")


class MessagesApi(Format):
    name = "messages"
    agent = "Messages API"
    speaker = "claude"

    def recognises(self, path: Path, head: bytes) -> bool:
        return bool(_OWN_KEYS.search(head))

    def folder(self) -> Path:
        return data_folder() / "chats"

    def files(self) -> Iterator[Path]:
        return self.folder().glob("*.jsonl")

    def id_of(self, path: Path) -> str:
        return sha256(bytes(path)).hexdigest()[:16]

    def read(self, path: Path, stream: BinaryIO) -> Transcript:
        id = self.id_of(path)
        unreadable: list[int] = []
        form, settings, messages = _parsed(stream, unreadable)
        # A leading system message is the system prompt, not history.
        count = next((i for i, m in enumerate(messages) if not isinstance(m, dict) or m.get("role") != "system"), 0)
        conversation = from_messages(messages[count:], str(settings.get("model") or ""), salt=id)
        fixed = [text_of(settings.get("system")), *(text_of(message.get("content")) for message in messages[:count])]
        fixed += [msgspec.json.encode(settings["tools"]).decode()] if settings.get("tools") else []
        conversation.overhead = sum(map(counter_for(conversation.model).text, fixed))
        details = {"form": form, "settings": settings, "system": messages[:count]}
        return Transcript(id, path, conversation, unreadable=unreadable, details=details)

    def successor(self, source: Transcript, stream: BinaryIO, rows: Sequence[Row], tokens: int) -> tuple[Path, bytes]:
        path = source.path.with_stem(f"{_OWN_SUFFIX.sub('', source.path.stem)}.ninefold-{token_hex(4)}")
        form, settings = source.details["form"], source.details["settings"]
        messages = source.details["system"] + to_messages(rows)
        if form == "lines":
            return path, jsonl.encoded([settings, *messages] if settings else messages)
        document = {**settings, "messages": messages} if form == "body" else messages
        return path, msgspec.json.format(msgspec.json.encode(document)) + b"\n"

    def limits(self, transcript: Transcript, window: int | None) -> Limits:
        size = window or window_of(transcript.conversation.model)
        return Limits(size, int(size * load_config().threshold), assumed=not window)

    def resume(self, transcript: Transcript) -> str:
        return f"ninefold chat {shlex.quote(str(transcript.path))}"


def _parsed(stream: BinaryIO, unreadable: list[int]) -> tuple[str, dict[str, Any], list[Any]]:
    """The file's form, its settings (model, system prompt, tools) and its messages."""
    data = stream.read(LARGEST_DOCUMENT + 1)
    if len(data) > LARGEST_DOCUMENT:
        raise NinefoldError(f"The file is over the limit of {LARGEST_DOCUMENT >> 20} MiB.", "Split the conversation.")
    try:
        values = list(jsonl.lenient_values(data))
    except (ValueError, RecursionError) as error:
        values = list(jsonl.records(BytesIO(data), msgspec.json.Decoder(dict[str, Any]), unreadable))
        if len(values) < max(1, len(unreadable)):
            raise NinefoldError(f"The file is not valid JSON: {error}.", "Correct it, or export it again.") from None
    match values:
        case [list(messages)]:
            return "list", {}, messages
        case [{"messages": list(messages)} as body]:
            return "body", {str(key): value for key, value in body.items() if key != "messages"}, messages
        case [dict(settings), *messages] if "role" not in settings and "messages" not in settings:
            return "lines", settings, messages
    return "lines", {}, values

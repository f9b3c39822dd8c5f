"""Messages API conversations: a request body, a list of messages, or one message a line. Chats are kept this way."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
from msgspec.structs import replace

from ninefold.conversation.messages import Message, to_messages
from ninefold.conversation.rows import Block, Row, text_block, text_of
from ninefold.conversation.shape import DEEPEST, check_depth
from ninefold.errors import NinefoldError
from ninefold.tokens.meter import Limits
from ninefold.tokens.windows import window_of
from storage.config import data_folder, load_config
from storage.formats import jsonl
from storage.formats.format import Format, Transcript

LARGEST_DOCUMENT = 512 * 2**20
_OWN_KEYS = re.compile(rb'"(?:role|content|messages|max_tokens|system|tools)"\s*:')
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
        from ninefold.conversation.builder import from_messages
        from ninefold.library.lists import check_shape, leading_system, overhead_of

        id = self.id_of(path)
        unreadable: list[int] = []
        try:
            form, settings, messages = _shaped(_values(path, stream, unreadable))
        except RecursionError:
            cause = f"{path} is nested deeper than the limit of {DEEPEST} levels."
            raise NinefoldError(cause, "Open a copy without that part.") from None
        try:
            check_shape(messages)
        except NinefoldError as error:
            raise NinefoldError(f"{path} is not a conversation. {error.cause}", error.next_step) from None
        count = leading_system(messages)
        conversation = from_messages(messages[count:], str(settings.get("model") or ""), salt=id)
        details = {"form": form, "settings": settings, "system": messages[:count]}
        transcript = Transcript(id, path, conversation, unreadable=unreadable, details=details)
        conversation.overhead = overhead_of(system_prompt(transcript), settings.get("tools"), conversation.model)
        return transcript

    def successor(self, source: Transcript, stream: BinaryIO, rows: Sequence[Row], tokens: int) -> tuple[Path, bytes]:
        path = source.path.with_stem(f"{_OWN_SUFFIX.sub('', source.path.stem)}.ninefold-{os.urandom(4).hex()}")
        form, settings = source.details["form"], source.details["settings"]
        messages = source.details["system"] + messages_of(rows)
        if form == "lines":
            return path, jsonl.encoded([settings, *messages] if settings else messages)
        document = {**settings, "messages": messages} if form == "body" else messages
        return path, msgspec.json.format(msgspec.json.encode(document)) + b"\n"

    def limits(self, transcript: Transcript, window: int | None) -> Limits:
        largest = max((row.reply.input for row in transcript.conversation.rows if row.reply), default=0)
        size = window or window_of(transcript.conversation.model, largest)
        return Limits(size, int(size * load_config().threshold), assumed=not window)

    def resume(self, transcript: Transcript) -> str:
        return f"ninefold chat {shlex.quote(str(transcript.path))}"


def system_prompt(transcript: Transcript) -> list[Block]:
    """From the settings, and from the system messages that open the list."""
    parts = [transcript.details["settings"].get("system"), *(m["content"] for m in transcript.details["system"])]
    blocks = [block for part in parts for block in (part if isinstance(part, list) else [text_block(text_of(part))])]
    return [block for block in blocks if text_of([block]).strip()]


def messages_of(rows: Sequence[Row]) -> list[Message]:
    """They read back as the same rows: neighbours stay apart, and a system message does not become the person's."""
    apart = [
        replace(row, opens=True) if row.label == "system" or previous.role == "user" else row
        for previous, row in zip([*rows[:1], *rows], rows, strict=False)
    ]
    system = {id(row.blocks[0]) for row in rows[1:] if row.label == "system"}
    return [m | {"role": "system"} if id(m["content"][0]) in system else m for m in to_messages(apart)]


def _values(path: Path, stream: BinaryIO, unreadable: list[int]) -> list[Any]:
    """One for each line, or else those of the file as a whole."""
    data = stream.read(LARGEST_DOCUMENT + 1)
    if len(data) > LARGEST_DOCUMENT:
        raise NinefoldError(f"{path} is over the limit of {LARGEST_DOCUMENT >> 20} MiB.", "Split the conversation.")
    values: list[Any] = []
    with suppress(jsonl.NotLines):
        values = list(jsonl.records(BytesIO(data), msgspec.json.Decoder(dict[str, Any]), unreadable))
    if unreadable or not values:
        try:
            values, unreadable[:] = list(jsonl.lenient_values(data)), []
        except ValueError as error:
            if len(values) < max(1, len(unreadable)):
                raise NinefoldError(f"{path} is not valid JSON: {error}.", "Correct it, or export it again.") from None
    check_depth(values)
    return values


def _shaped(values: list[Any]) -> tuple[str, dict[str, Any], list[Any]]:
    """The file's form, its settings (model, system prompt, tools) and its messages."""
    match values:
        case [list(messages)]:
            return "list", {}, messages
        case [{"messages": list(messages)}]:
            return "body", {key: value for key, value in values[0].items() if key != "messages"}, messages
        case [dict(), _, *_] if values[0].keys().isdisjoint({"role", "messages"}):
            return "lines", values[0], values[1:]
    return "lines", {}, values

"""Lists of Messages API messages as callers hold them: with the SDK's objects in them, and not yet checked."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from ninefold.conversation.builder import from_messages
from ninefold.conversation.messages import Message
from ninefold.conversation.rows import Block, text_block, text_of
from ninefold.conversation.shape import check_blocks
from ninefold.errors import NinefoldError
from ninefold.text import well_formed
from ninefold.tokens.counter import counter_for

Messages = Iterable[Mapping[str, Any]]
System = str | Iterable[Mapping[str, Any]]


class _Inner(msgspec.Struct):
    type: str
    text: str = ""


class _Block(_Inner):
    id: str = ""
    tool_use_id: str = ""
    content: str | list[_Inner] | dict[str, Any] | None = None


class _Usage(msgspec.Struct):
    input_tokens: float | None = None
    output_tokens: float | None = None
    cache_creation_input_tokens: float | None = None
    cache_read_input_tokens: float | None = None
    iterations: "list[_Usage] | None" = None


class _Message(msgspec.Struct):
    role: Literal["user", "assistant", "system"]
    content: str | list[_Block]
    usage: _Usage | None = None


def count_tokens(messages: Messages, *, model: str = "", system: System = "", tools: Messages = ()) -> int:
    """An offline estimate of the input tokens of a request."""
    conversation = from_messages(checked(messages), model)
    return overhead_of(system, tools, model) + counter_for(model).rows(conversation.context)


def overhead_of(system: System, tools: object, model: str) -> int:
    counter = counter_for(model)
    prompt, listed = (plain(list(part) if isinstance(part, Iterator) else part) for part in (system, tools))
    return counter.text(text_of(prompt)) + (counter.text(msgspec.json.encode(listed).decode()) if listed else 0)


def plain(value: Any) -> Any:
    """A copy as the JSON values that the SDK would send. An iterator is left unread, as it can be read only once."""
    if hasattr(value, "to_dict"):
        local = getattr(value, "__api_exclude__", ())
        fields = value.to_dict(mode="json", exclude_none=True, warnings=False)
        return well_formed({key: item for key, item in fields.items() if key not in local})
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, Path):
        return b64encode(value.read_bytes()).decode()
    return list(map(plain, value)) if isinstance(value, list | tuple) else well_formed(value)


def checked(messages: Messages) -> list[Message]:
    copies: list[Message] = plain(list(messages))
    check_shape(copies)
    return copies


def check_shape(messages: Sequence[Any]) -> None:
    for number, message in enumerate(messages, 1):
        try:
            msgspec.convert(message, _Message)
            check_blocks(blocks_of(message))
        except (ValueError, RecursionError) as error:
            cause = f"Item {number} is not a Messages API message: {error}."
            raise NinefoldError(cause, "Each one needs a role and its content.") from None


def leading_system(messages: Sequence[Message]) -> int:
    """How many system messages open the list. They are the system prompt, and not history."""
    return next((index for index, message in enumerate(messages) if message["role"] != "system"), len(messages))


def blocks_of(message: Message) -> list[Block]:
    content = message["content"]
    return [text_block(content)] if isinstance(content, str) else list(content)


def tail_start(messages: Sequence[Message], keep_turns: int = 0) -> int:
    """Where the part that has to stay last begins: a pending prompt, or a call with its result."""
    start = max((index + 1 for index, message in enumerate(messages) if message["role"] == "assistant"), default=0)
    prompts = [
        index
        for index, message in enumerate(messages[:start])
        if message["role"] == "user" and all(block["type"] != "tool_result" for block in blocks_of(message))
    ]
    spans = _spans(messages, max(prompts, default=0))
    if keep_turns and prompts:
        start = prompts[-keep_turns:][0]
    for call, result in sorted(spans, reverse=True):
        if call < start <= result:
            start = call
    return start


def without_thinking(messages: Iterable[Message]) -> list[Message]:
    """Thinking is bound to the history before it, so the API refuses it behind a summary."""
    kept = []
    for message in messages:
        blocks = [
            block
            for block in blocks_of(message)
            if not block["type"].endswith("thinking") and (block["type"] != "text" or block.get("text", "").strip())
        ]
        if blocks:
            kept.append(message if isinstance(message["content"], str) else {**message, "content": blocks})
    return kept


def _spans(messages: Sequence[Message], turn: int) -> list[tuple[int, int]]:
    """Where each call's reply starts and where its result is. A server-side call may get that several replies later.

    One that may still get its result reaches to the end. `turn` is where the last turn starts.
    """
    spans, waiting, reply = [], dict[str, tuple[str, int]](), 0
    for index, message in enumerate(messages):
        reply = reply if message["role"] == "assistant" else index + 1
        for block in blocks_of(message):
            if block["type"].endswith("tool_use"):
                waiting[block.get("id", "")] = block["type"], reply
            elif block.get("tool_use_id") in waiting:
                spans.append((waiting.pop(block["tool_use_id"])[1], index))
    still_open = [call for kind, call in waiting.values() if call >= (reply if kind == "tool_use" else turn)]
    return spans + [(call, len(messages)) for call in still_open]

"""Lists of Messages API messages as callers hold them: with the SDK's objects in them, and not yet checked."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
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
    counter, listed = counter_for(model), plain(tools)
    return counter.text(text_of(plain(system))) + (counter.text(msgspec.json.encode(listed).decode()) if listed else 0)


def plain(value: Any) -> Any:
    """A copy as JSON values."""
    if hasattr(value, "to_dict"):
        return well_formed(value.to_dict(mode="json", exclude_none=True))
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return list(map(plain, value)) if isinstance(value, list | tuple | Iterator) else well_formed(value)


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
    if start and any(block["type"].endswith("tool_use") for block in _open_calls(messages[start - 1])):
        while start and messages[start - 1]["role"] == "assistant":
            start -= 1
    prompts = [
        index
        for index, message in enumerate(messages[:start])
        if message["role"] == "user" and all(block["type"] != "tool_result" for block in blocks_of(message))
    ]
    return prompts[-keep_turns:][0] if keep_turns and prompts else start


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


def _open_calls(message: Message) -> list[Block]:
    """A server-side call has its result in the same message."""
    answered = {block.get("tool_use_id") for block in blocks_of(message)}
    return [block for block in blocks_of(message) if "id" in block and block["id"] not in answered]

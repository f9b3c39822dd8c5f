"""Turns Messages API content into rows, pairing each call with its result."""

from collections.abc import Callable, Iterable, Mapping
from hashlib import sha256
from typing import Any

import msgspec

from ninefold.conversation import injected, markup
from ninefold.conversation.history import Compaction, Conversation, numbered
from ninefold.conversation.rows import FROM_COMPACTION, Act, Block, Change, Kind, Reply, Row, Tool, text_block, text_of
from ninefold.conversation.shape import whole
from ninefold.errors import NinefoldError
from ninefold.text import one_line, strings

Describe = Callable[[str, dict[str, Any]], tuple[str, Tool]]
"""From a tool's name and input to the call's subject and what it did."""


def describe_by_shape(name: str, arguments: dict[str, Any]) -> tuple[str, Tool]:
    """Guess what an unknown tool did from the names of its parameters."""

    def first(*keys: str) -> str:
        return next((value for key in keys if isinstance(value := arguments.get(key), str)), "")

    path = first("file_path", "path", "filename", "file")
    old, new = first("old_string", "old_str", "old_text"), first("new_string", "new_str", "new_text", "insert_text")
    whole = first("content", "contents", "file_text") or first("text") * ("write" in name.lower())
    if path and (old or new or whole):
        return path, Tool(name, Act.EDIT, changes=[Change(path, "created" if whole else "edited", old, new or whole)])
    if pattern := first("pattern", "query"):
        return pattern, Tool(name, Act.SEARCH)
    if path and any(verb in f"{name} {first('command')}".lower() for verb in ("read", "view", "open", "cat")):
        return path, Tool(name, Act.READ, path)
    if command := first("command", "cmd"):
        return command, Tool(name, Act.RUN)
    if address := first("url"):
        return address, Tool(name, Act.FETCH)
    # Whatever it did with a file, its output may hold that file's text.
    return one_line(" ".join(strings(arguments))), Tool(name, also_read=[path] * bool(path))


class RowBuilder:
    def __init__(self, describe: Describe = describe_by_shape) -> None:
        self.rows: list[Row] = []
        self._describe = describe
        self._waiting: dict[str, list[Row]] = {}

    def add(self, row: Row) -> Row:
        self.rows.append(row)
        return row

    def assistant(self, id: str, block: Block, reply: Reply, time: str = "") -> Row:
        kind = str(block.get("type"))
        if kind in ("text", "compaction"):  # The API's own summary has to stay in the assistant's role.
            return self.add(
                Row(id, Kind.REPLY, text_of(block.get("text") or block.get("content")), [block], time, reply)
            )
        if kind.endswith("thinking"):
            return self.add(Row(id, Kind.THINKING, str(block.get("thinking") or ""), [block], time, reply))
        if kind.endswith("tool_use"):
            arguments = block.get("input")
            subject, tool = self._describe(str(block.get("name")), arguments if isinstance(arguments, dict) else {})
            row = self.add(Row(id, Kind.CALL, subject, [block], time, reply, tool))
            self._waiting.setdefault(str(block.get("id")), []).append(row)
            return row
        return self.answer(block) or self.add(
            Row(id, Kind.REPLY, text_of([block]), [block], time, reply, aside="tool_use_id" in block)
        )

    def answer(self, block: Block) -> Row | None:
        """Give a result to its call, and return that. None if no call is waiting for it."""
        calls = self._waiting.get(str(block.get("tool_use_id")))
        if not calls:
            return None
        # Ids repeat in redacted logs: the first call of the latest reply is the likeliest.
        call = calls.pop(next(index for index, row in enumerate(calls) if row.reply is calls[-1].reply))
        if not calls:
            del self._waiting[str(block.get("tool_use_id"))]
        assert call.tool
        call.tool.output = text_of(block.get("content"))
        call.tool.answered = True
        call.tool.failed = bool(block.get("is_error"))
        if block["type"] == "tool_result":
            call.result = block
        else:
            call.blocks.append(block)
        return call


def reply_of(id: str, model: str, usage: Mapping[str, Any] | None) -> Reply:
    """A reply with the usage that the Messages API reported for it."""
    usage = usage or {}
    # With several iterations, the top-level figures are their sum and not a context size.
    usage = next((step for step in reversed(usage.get("iterations") or ()) if step.get("type") == "message"), usage)
    assert usage is not None
    cached = whole(usage.get("cache_creation_input_tokens")) + whole(usage.get("cache_read_input_tokens"))
    return Reply(id, model, whole(usage.get("input_tokens")) + cached, whole(usage.get("output_tokens")))


class _Message(msgspec.Struct):
    role: str
    content: str | list[Block]
    model: str = ""
    usage: dict[str, Any] | None = None
    typed: bool = False  # Known to be the person's, whatever it looks like.


def from_messages(messages: Iterable[Mapping[str, Any]], model: str = "", salt: str = "") -> Conversation:
    """Read a Messages API list. Row ids come from position and content; `salt` keeps two lists' ids apart."""
    builder = RowBuilder()
    for index, raw in enumerate(messages):
        try:
            message = msgspec.convert(raw, _Message)
        except msgspec.ValidationError as error:
            cause = f"Message {index + 1} is not a Messages API message: {error}."
            raise NinefoldError(cause, "Each one needs a role and its content.") from None
        blocks = [text_block(message.content)] if isinstance(message.content, str) else message.content
        id = sha256(msgspec.json.encode([salt, index, blocks])).hexdigest()[:20]
        model = message.model or model
        if message.role == "assistant":
            reply = reply_of(id, model, message.usage)
            follows_summary = bool(builder.rows) and builder.rows[-1].kind is Kind.SUMMARY
            for position, block in enumerate(blocks):
                row = builder.assistant(f"{id}.{position}", block, reply)
                if follows_summary and len(blocks) == 1 and row.kind is Kind.REPLY and not reply.input:
                    row.kind = Kind.BRIDGE
        elif message.typed and message.role == "user":
            builder.add(Row(id, Kind.PROMPT, text_of(blocks), blocks, said=text_of(blocks), opens=True))
        else:
            _add_user(builder, id, message.role, blocks)
    rows = numbered(builder.rows)
    context = [row for row in rows if not row.aside]
    made = [row for row in rows if row.kind in FROM_COMPACTION]
    compactions = [Compaction(made[0].id, "manual", "", made[0].number - 1, [], made)] if made else []
    return Conversation(rows, context, compactions, model)


def _add_user(builder: RowBuilder, id: str, role: str, blocks: list[Block]) -> None:
    own = []
    for position, block in enumerate(blocks):
        if block.get("type") != "tool_result":
            own.append(block)
        elif not builder.answer(block):
            text = text_of(block.get("content"))
            builder.add(Row(f"{id}.{position}", Kind.NOTE, text, [text_block(text)], label="result", aside=True))
    opens = len(own) == len(blocks)
    if role == "user" and text_of(own[:1]).startswith((injected.SUMMARY_OPENING, *injected.HANDED_OVER_SUMMARY)):
        builder.add(Row(f"{id}.summary", Kind.SUMMARY, text_of(own[:1]), own[:1], opens=opens))
        own, opens = own[1:], True
    if not own:
        return
    row = builder.add(Row(id, Kind.NOTE, text_of(own), own, opens=opens))
    if ours := markup.kind_of(row.text):
        row.kind = ours
    if role != "user":
        row.label = role
    elif not ours:
        results = [block for block in blocks if block.get("type") == "tool_result"]
        injected.attribute(row, result=text_of(results[-1].get("content")) if results else "")

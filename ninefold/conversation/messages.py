"""Rows as Messages API messages, and the rules that the API holds them to."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from ninefold.conversation.rows import Block, Kind, Reply, Row, text_block
from ninefold.errors import NinefoldError
from ninefold.text import well_formed

Message = dict[str, Any]

NO_RESULT = "No result was recorded for this call."
_CALL_ID = re.compile(r"[\w-]+", re.ASCII)


@dataclass
class Exchange:
    """One reply of the model and the user's side that follows it. Either can be empty."""

    reply: list[Row] = field(default_factory=list)
    then: list[Row] = field(default_factory=list)


def exchanges(rows: Iterable[Row]) -> list[Exchange]:
    """Group rows as they are sent. Agents record notes between the rows of one reply; those wait until after it."""
    groups = [Exchange()]
    for row in rows:
        last = groups[-1]
        if row.role == "user":
            last.then.append(row)
        elif last.reply and last.reply[0].reply == row.reply and (row.reply or not last.then):
            last.reply.append(row)
        else:
            groups.append(Exchange([row]))
    return groups


def to_messages(rows: Iterable[Row]) -> list[Message]:
    messages: list[Message] = []

    def add(role: str, blocks: list[Block], opens: bool = False) -> None:
        if messages and messages[-1]["role"] == role and not opens:
            messages[-1]["content"].extend(blocks)
        elif blocks:
            messages.append({"role": role, "content": list(blocks)})

    for exchange in exchanges(rows):
        add("assistant", [block for row in exchange.reply for block in row.blocks])
        add("user", [row.result for row in exchange.reply if row.result])
        for row in exchange.then:
            add("user", row.blocks, row.opens)
    return messages


def copied(rows: Iterable[Row], thinking: bool = False) -> list[Row]:
    """Rows fit to stand behind a changed history: no thinking, no usage, nothing blank, every call answered."""
    copies = []
    call_ids: set[str] = set()
    for exchange in exchanges(rows):
        first = exchange.reply[0] if exchange.reply else None
        reply = first and Reply(first.id, first.reply.model if first.reply else "")
        for row in exchange.reply + exchange.then:
            blocks = [block for block in row.blocks if not _is_blank(block)]
            # A server-side call holds its own result, so nothing can be sent in place of a missing one.
            unfinished = row.tool and not row.tool.answered and blocks[0]["type"] != "tool_use"
            if (row.kind is Kind.THINKING and not thinking) or not blocks or unfinished:
                continue
            copy = replace(row, blocks=blocks, reply=reply if row.role == "assistant" else None, aside=False, hidden=0)
            copies.append(_paired(copy, call_ids) if blocks[0]["type"] == "tool_use" else copy)
    return copies


def _is_blank(block: Block) -> bool:
    return block.get("type") == "text" and not str(block.get("text") or "").strip()


def _paired(call: Row, taken: set[str]) -> Row:
    call_id = str(call.blocks[0].get("id"))
    while call_id in taken or not _CALL_ID.fullmatch(call_id):
        call_id = f"toolu_{call.number}_{len(taken)}_{len(call_id)}"
    taken.add(call_id)
    result = call.result or {"type": "tool_result", "content": NO_RESULT, "is_error": True}
    if isinstance(content := result.get("content"), list):
        result = {**result, "content": [block for block in content if not _is_blank(block)] or "(no output)"}
    return replace(call, blocks=[{**call.blocks[0], "id": call_id}], result={**result, "tool_use_id": call_id})


def with_text(row: Row, text: str) -> Row:
    """A copy that holds `text` instead of its own, or instead of its output if it is a call."""
    if row.tool is None:
        return replace(row, text=text, blocks=[text_block(text)], said=row.said and text, native=None)
    if row.result is None:
        return row
    return replace(row, tool=replace(row.tool, output=text), result={**row.result, "content": text})


def validate(messages: Sequence[Message]) -> None:
    """Refuse a context that the API would refuse."""
    if problem := _problem(messages):
        raise NinefoldError(f"The new context is not valid: {problem}.", "Nothing was written; change the draft.")


def _problem(messages: Sequence[Message]) -> str:
    if not messages or messages[0]["role"] != "user":
        return "it does not start with a user message"
    if well_formed(list(messages)) != messages:
        return "it holds broken Unicode"
    waiting: list[str] = []
    for number, message in enumerate(messages, 1):
        blocks = message["content"]
        if not blocks or any(map(_is_blank, blocks)):
            return f"message {number} has an empty block"
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        leading = [block.get("tool_use_id") for block in blocks[: len(results)]]
        if sorted(results) != sorted(waiting) or leading != results:
            return f"the tool calls and results around message {number} do not pair up"
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
    return "its last tool call has no result" if waiting else ""

"""Responses API items as Messages API blocks, and back again without loss."""

import re
from hashlib import sha256

import msgspec

from ninefold.conversation.rows import Block, Row, text_block
from ninefold.conversation.shape import check_depth
from storage.formats.codex.rollout import Json, part, parts, text

SEALED = ("compaction", "compaction_summary", "context_compaction")
SEALED_TEXT = "[Codex's summary of the earlier conversation. It is encrypted, so only the model can read it.]"
SERVER_CALLS = ("web_search_call", "image_generation_call")  # These have no output item.
SERVER_RESULT = "[Run by the model's server; the result is not recorded.]"
_DATA_URL = re.compile(r"data:([\w.+/-]+);base64,")


def blocks_of(item: Json) -> list[Block]:
    """For anything but a call, a result or reasoning."""
    if item.get("type") in SEALED:
        return [text_block(SEALED_TEXT)]
    return [_block(piece) for piece in parts(item, "content")]


def call_block(item: Json, row_id: str) -> Block:
    kind = text(item, "type")
    arguments = item.get("arguments")
    if kind == "custom_tool_call":
        arguments = {"input": text(item, "input")}
    elif isinstance(arguments, str):
        arguments = parsed(arguments) or ({"arguments": arguments} if arguments.strip("{} ") else {})
    elif not isinstance(arguments, dict):
        arguments = part(item, "action")
    id = text(item, "call_id") or f"call_{sha256(row_id.encode()).hexdigest()[:24]}"
    return {"type": "tool_use", "id": id, "name": text(item, "name") or kind.removesuffix("_call"), "input": arguments}


def result_content(item: Json) -> str | list[Block]:
    if "tools" in item:  # A tool search answers with definitions.
        return msgspec.json.encode(item["tools"]).decode()
    if isinstance(item.get("output"), list):
        return [_block(piece) for piece in parts(item, "output")]
    return text(item, "output") or text(item.get("output"), "content")


def parsed(source: str) -> Json:
    """The object that a text holds, if it is one."""
    try:
        value = msgspec.json.decode(source, type=Json) if source.lstrip().startswith("{") else {}
        check_depth(value)
    except (ValueError, RecursionError):
        return {}
    return value


def message_item(row: Row) -> Json:
    """The recorded item, unless the row has changed since."""
    if row.native and blocks_of(row.native[0]) == row.blocks:
        return _without_id(row.native[0])
    kind = "output_text" if row.role == "assistant" else "input_text"
    return {"type": "message", "role": row.role, "content": [_piece(block, kind) for block in row.blocks]}


def call_items(row: Row) -> list[Json]:
    """A call, then its output if it has one."""
    assert row.result
    block, content = row.blocks[0], row.result["content"]
    call, *outputs = row.native or [{}]
    same_result = content == (result_content(outputs[0]) if outputs else SERVER_RESULT)
    if call and same_result and call_block(call, row.id) == block:
        return [_without_id(item) for item in row.native]
    named = {key: call[key] for key in ("namespace", "status") if key in call}
    named |= {"name": block["name"], "call_id": block["id"]}
    if call.get("type") == "custom_tool_call":
        call = {"type": "custom_tool_call", **named, "input": block["input"]["input"]}
    else:
        call = {"type": "function_call", **named, "arguments": msgspec.json.encode(block["input"]).decode()}
    output = content if isinstance(content, str) else [_piece(block, "input_text") for block in content]
    return [call, {"type": f"{call['type']}_output", "call_id": block["id"], "output": output}]


def _without_id(item: Json) -> Json:
    """By its id the server would ask for the reasoning that came with it, which is not copied."""
    return item if item.get("type") in SEALED else {key: value for key, value in item.items() if key != "id"}


def _block(piece: Json) -> Block:
    if address := text(piece, "image_url"):
        inline = _DATA_URL.match(address)
        source = {"type": "url", "url": address}
        if inline:
            source = {"type": "base64", "media_type": inline[1], "data": address[inline.end() :]}
        return {"type": "image", "source": source}
    return text_block(text(piece, "text") if "text" in piece else f"[{text(piece, 'type')}]")


def _piece(block: Block, kind: str) -> Json:
    if block["type"] != "image":
        return {"type": kind, "text": block["text"]}
    source = block["source"]
    return {"type": "input_image", "image_url": source.get("url") or "data:{media_type};base64,{data}".format(**source)}

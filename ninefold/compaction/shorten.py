"""Shortens a row in place of summarising it."""

from typing import Any

from msgspec.structs import replace

from ninefold.conversation.messages import with_text
from ninefold.conversation.rows import Block, Row, text_block, text_of

KEEP = 400
MEDIA = ("image", "document")


def shortened(row: Row) -> Row:
    """Its first and last lines, with the number by which the whole can be fetched."""
    if row.tool is None:
        return with_text(row, _ends(row.text, row.number))
    call = [{**row.blocks[0], "input": _ends_of_strings(row.blocks[0].get("input"), row.number)}, *row.blocks[1:]]
    output = _ends(row.tool.output, row.number)
    if row.said and row.said not in output:
        return row
    return with_text(replace(row, blocks=call), output or "(no output)")


def has_media(row: Row) -> bool:
    content = row.result.get("content") if row.result else row.blocks
    return isinstance(content, list) and any(block.get("type") in MEDIA for block in content)


def without_media(row: Row) -> Row:
    """One oversized old image makes the API refuse every later request."""
    if not has_media(row):
        return row

    def noted(blocks: list[Block]) -> list[Block]:
        return [
            text_block(f"[{block['type']} left out of #{row.number}]") if block.get("type") in MEDIA else block
            for block in blocks
        ]

    if row.result:
        return with_text(row, text_of(noted(row.result["content"])))
    return replace(row, blocks=noted(row.blocks), text=text_of(noted(row.blocks)), native=None)


def _ends(text: str, number: int) -> str:
    if len(text) <= KEEP * 1.5:
        return text
    head, tail = text[: KEEP // 2], text[-KEEP // 2 :]
    head, tail = head.rpartition("\n")[0] or head, tail.partition("\n")[2] or tail
    return f"{head}\n[{len(text) - len(head) - len(tail):,} characters left out of #{number}]\n{tail}"


def _ends_of_strings(value: Any, number: int) -> Any:
    if isinstance(value, str):
        return _ends(value, number) if len(value) > KEEP * 4 else value
    if isinstance(value, dict):
        return {key: _ends_of_strings(item, number) for key, item in value.items()}
    return [_ends_of_strings(item, number) for item in value] if isinstance(value, list) else value

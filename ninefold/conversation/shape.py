"""What recorded values must be like. Readers check them here once, so that nothing after them has to."""

from ninefold.conversation.rows import Block

DEEPEST = 200  # Whatever walks a value later may recurse, and then stays well within Python's limit.
LARGEST_NUMBER = 10**12
_CONTAINERS = (dict, list)


def whole(value: object) -> int:
    """A recorded count or position. Anything that cannot be one counts as not recorded."""
    return int(value) if isinstance(value, int | float) and 0 <= value <= LARGEST_NUMBER else 0


def check_depth(value: object) -> None:
    """Raises RecursionError, as the JSON decoders do for what is deeper still."""
    level = [value]
    for _ in range(DEEPEST):
        level = [
            item
            for holder in level
            for item in (holder.values() if isinstance(holder, dict) else holder if isinstance(holder, list) else ())
            if isinstance(item, _CONTAINERS)
        ]
        if not level:
            return
    raise RecursionError(f"nested deeper than the limit of {DEEPEST} levels")


def check_blocks(blocks: list[Block]) -> None:
    """Raises ValueError for a content block without what it takes to tell its kind or to pair it."""
    for block in blocks:
        kind = block.get("type") if isinstance(block, dict) else None
        if not isinstance(kind, str):
            raise ValueError("a content block has no type")
        key = "id" if kind == "tool_use" else "tool_use_id" if kind == "tool_result" else "type"
        if not isinstance(block.get(key), str):
            raise ValueError(f"a {kind} block has no {key}")
        if kind == "tool_result" and isinstance(content := block.get("content"), list):
            check_blocks(content)

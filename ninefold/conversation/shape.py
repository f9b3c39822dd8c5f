"""What recorded values must be like. Readers check them here once, so that nothing after them has to."""

from typing import Any

from ninefold.conversation.rows import Block

DEEPEST = 200  # Whatever walks a value later may recurse, and then stays well within Python's limit.
LARGEST_NUMBER = 10**12
_CONTAINERS = (dict, list)
_PAIRED_BY = {"tool_use": "id", "tool_result": "tool_use_id"}


def whole(value: object) -> int:
    """A recorded count or position. Anything that cannot be one counts as not recorded."""
    return int(value) if isinstance(value, int | float) and 0 <= value <= LARGEST_NUMBER else 0


def check_depth(value: Any, room: int = DEEPEST) -> None:
    """For an object or an array. Raises RecursionError, as the JSON decoders do for what is deeper still."""
    if not room:
        raise RecursionError(f"nested deeper than the limit of {DEEPEST} levels")
    for item in value.values() if type(value) is dict else value:
        if type(item) in _CONTAINERS:
            check_depth(item, room - 1)


def check_blocks(blocks: list[Block]) -> None:
    """Raises ValueError for a content block without what it takes to tell its kind or to pair it."""
    for block in blocks:
        kind = block.get("type") if type(block) is dict else None
        if type(kind) is not str:
            raise ValueError("a content block has no type")
        if kind in _PAIRED_BY and type(block.get(_PAIRED_BY[kind])) is not str:
            raise ValueError(f"a {kind} block has no {_PAIRED_BY[kind]}")
        for key, value in block.items():
            if type(value) in _CONTAINERS:
                check_depth(value)
                if key == "content" and kind == "tool_result" and type(value) is list:
                    check_blocks(value)

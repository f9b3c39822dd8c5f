"""How much the Messages API lets a model take in. An agent may work to less."""

import re

SMALL, LARGE = 200_000, 1_000_000
_HAS_SMALL = re.compile(r"claude-(2|3|instant|haiku-4|(opus|sonnet)-4([-.][0-5])?(?![-.]?\d\b))")


def window_of(model: str, largest: int = 0) -> int:
    """`largest` is the largest context that the model is known to have taken."""
    large = "[1m]" in model or largest > SMALL or ("claude" in model and not _HAS_SMALL.search(model))
    return LARGE if large else SMALL

"""How much the Messages API lets a model take in. An agent may work to less."""

import re

_SMALL = re.compile(r"claude-(3|haiku-4|(opus|sonnet)-4(-[0-5])?(?!-?\d\b))")


def window_of(model: str) -> int:
    return 1_000_000 if "claude" in model and not _SMALL.search(model) else 200_000

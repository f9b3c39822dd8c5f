"""Which of the agent's labelled options an answer such as "B" or "go with option 2" picked."""

import re

from ninefold.summary.facts.prose import ends, plain

_WORD = r"(?i:option|approach|方案|选项|選択肢|案)"
_LISTED = re.compile(rf"(?m)^[ #>*-]{{0,8}}(?:{_WORD} ?([A-E1-5])\b|\(?([A-E1-5])[.):：）、])[^\n]{{4,}}")
_PICKED = re.compile(
    rf"^\W{{0,3}}(?:([a-eA-E1-5])\W{{0,3}}$|([A-E])[.,)] )|{_WORD} ?([a-eA-E1-5])(?![a-zA-Z0-9])"
    r"|(?:\b(?:with|do|think|like|prefer|take|pick) |[选用])([A-E])(?![a-zA-Z0-9'])(?! [a-z]{4})|([A-E])(?:案|で)"
)
_AGAINST = re.compile(r"(?i)\b(?:not|no|skip|why|what|how)\b|n['’]t\b|[不别]|ない")


def picked_option(reply: str, answer: str) -> tuple[str, list[str]]:
    """The line of the option that was picked and those of the others. Empty unless that is beyond doubt."""
    answer = answer[:300]
    picks = list(_PICKED.finditer(answer))
    if len({pick[pick.lastindex or 0].upper() for pick in picks}) != 1 or _AGAINST.search(answer[: picks[0].end()]):
        return "", []
    label = picks[0][picks[0].lastindex or 0].upper()
    found = list(_LISTED.finditer(plain(ends(reply))))
    named = [hit for hit in found if hit[1]]
    options: dict[str, str] = {}
    for hit in named if any(hit[1] == label for hit in named) else found:
        key = hit[1] or hit[2]
        if key.isdigit() == label.isdigit():
            # Of several lists, the last is the one that was asked about.
            options = {} if key in "A1" else options
            options.setdefault(key, hit[0].strip(" #>*-"))
    if label not in options or len(options) < 2:
        return "", []
    return options.pop(label), list(options.values())

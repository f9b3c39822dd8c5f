"""Small operations on conversation text."""

import re
from collections.abc import Iterator
from typing import Any

_SURROGATE = re.compile("[\ud800-\udfff]")
_QUOTE_MARKS = re.compile(r"(?m)^[ \t>]+")


def squeeze(text: str) -> str:
    """Fold white space and quote marks, so that layout does not count as a difference."""
    return " ".join(_QUOTE_MARKS.sub("", text).split())


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit and len(text) <= limit * 4 else line[: limit - 1].rstrip() + "…"


def quote(text: str) -> str:
    """Mark every line as quoted, so that none can pass for a heading or a list item."""
    return "\n".join(f"> {line}" if line else ">" for line in text.split("\n"))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def well_formed(value: Any) -> Any:
    """A copy of a JSON value without lone surrogates, which no API accepts."""
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, list):
        return [well_formed(item) for item in value]
    if isinstance(value, dict):
        return {well_formed(key): well_formed(item) for key, item in value.items()}
    return value


def strings(value: object) -> Iterator[str]:
    """Every string among the values of a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)

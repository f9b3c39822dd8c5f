"""Changes a JSON document that someone else laid out, and keeps the text of all that stays the same."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

_SPACE = r"[ \t\r\n]*"
_BEFORE_ITEM = re.compile(rf"({_SPACE})")
_BEFORE_FIELD = re.compile(rf'({_SPACE})("(?:[^"\\]|\\.)*"){_SPACE}:{_SPACE}')


@dataclass
class _Member:
    key: str | None
    value: Any
    space: str  # Between it and the comma or bracket before it.
    before: str  # That space and its key, as written.
    text: str


def rewritten(text: str, value: Any) -> str:
    """`text` is valid JSON, perhaps after a byte order mark. The result holds `value`."""
    body = text.strip("\ufeff \t\r\n")
    indent = re.search(r"\n([ \t]+)", body)
    newline = "\r\n" if "\r\n" in text else "\n"
    return text.replace(body, _changed(body, value, newline, indent[1] if indent else "  "), 1)


def _changed(text: str, new: Any, space: str, indent: str) -> str:
    """`space` is what its line starts with, if it has a line of its own."""
    old = json.loads(text)
    if old == new:
        return text
    if not (old and new and isinstance(old, dict | list) and type(old) is type(new)):
        return _fresh(new, space, indent)
    members = list(_members(text))
    inner = members[-1].space
    if isinstance(new, dict):
        counting = {member.key: member for member in members}  # Of two equal keys, the last.
        parts = [
            m.before + (_changed(m.text, new[m.key], m.space, indent) if counting[m.key] is m else m.text)
            for m in members
            if m.key in new
        ]
        parts += [f"{inner}{json.dumps(key)}: {_fresh(new[key], inner, indent)}" for key in new if key not in old]
    else:
        kept = [next((m.before + m.text for m in members if m.value == item), "") for item in new]
        parts = [part or inner + _fresh(item, inner, indent) for part, item in zip(kept, new, strict=True)]
    return text[0] + ",".join(parts) + text[len(text[:-1].rstrip()) :]


def _members(text: str) -> Iterator[_Member]:
    opening, position = _BEFORE_FIELD if text[0] == "{" else _BEFORE_ITEM, 1
    while position < len(text) and (before := opening.match(text, position)):
        value, end = json.JSONDecoder().raw_decode(text, before.end())
        key = json.loads(before[2]) if text[0] == "{" else None
        yield _Member(key, value, before[1], before[0], text[before.end() : end])
        position = len(text) - len(text[end:].lstrip()) + 1


def _fresh(value: Any, space: str, indent: str) -> str:
    if "\n" not in space:
        return json.dumps(value)
    return json.dumps(value, indent=indent).replace("\n", re.findall(r"\r?\n[ \t]*", space)[-1])

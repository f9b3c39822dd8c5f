"""Reads a summary back, for a session whose earlier history is missing."""

import re
from collections.abc import Sequence

from ninefold.compaction.edits import items
from ninefold.conversation import markup
from ninefold.conversation.rows import Kind, Row

LARGEST_OVERHEAD = 60_000
_HEADING = re.compile(r"## (?:\d\. )?(.+)")


def starts_midway(history: Sequence[Row]) -> bool:
    """Whether the first request held far more than the rows before it and any usual overhead."""
    characters = 0
    for row in history:
        if row.reply and row.reply.input:
            return row.reply.input - characters // 2 > LARGEST_OVERHEAD
        characters += len(row.whole)
    return False


def earlier_summary(history: Sequence[Row]) -> Row | None:
    """The summary that a history opens with. Any later one only retells rows that are there."""
    first = next((row for row in history if row.kind is Kind.SUMMARY or row.role == "assistant"), None)
    return first if first and first.kind is Kind.SUMMARY else None


def own_sections(summary: Row | None) -> dict[str, list[str]]:
    """The items under each title, if the summary is one of ours."""
    sections: dict[str, list[str]] = {}
    current: list[str] = []
    if summary and markup.kind_of(summary.text):
        for item in items(markup.unwrapped(summary.text)):
            if heading := _HEADING.match(item):
                current = sections.setdefault(heading[1].strip(), [])
            else:
                current.append(item.rstrip("\n"))
    return sections


def unquoted(item: str) -> str:
    """The text under an item's quote marks."""
    return "\n".join(line[2:] for line in item.split("\n") if line.startswith(">"))

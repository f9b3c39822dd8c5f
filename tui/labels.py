"""How a row is named in a list, in the app and on the command line."""

import re

import msgspec

from ninefold.compaction.draft import Fate
from ninefold.conversation.rows import Kind, Row
from ninefold.text import one_line

FATE_MARKS = {Fate.KEPT: "=", Fate.SUMMARISED: "~", Fate.SHORTENED: "<", Fate.DROPPED: "-"}
_TAG = re.compile(r"</?[a-z]+[-_][\w-]+>")
_NAMES = {Kind.THINKING: "thinking", Kind.SUMMARY: "summary", Kind.BRIDGE: "bridge", Kind.ATTACHMENT: "attached"}


def who(row: Row, speaker: str) -> str:
    if row.tool:
        return one_line(row.tool.name.rpartition("__")[2], 40)
    if row.kind is Kind.REPLY:
        return speaker
    # A prompt with none of the person's words in it is the machine's, unless it is only a picture.
    return "you" if row.said or (row.kind is Kind.PROMPT and not row.label) else _NAMES.get(row.kind, "system")


def outcome(row: Row) -> str:
    return "" if not row.tool else "refused" if row.tool.refused else "failed" if row.tool.failed else ""


def what(row: Row, project: str = "", limit: int = 160) -> str:
    if row.said:
        return one_line(f"you: {row.said}" if row.tool else row.said, limit)
    if row.tool:
        return one_line(row.text[: limit * 5].replace(f"{project}/", "") if project else row.text, limit)
    text = row.text[: limit * 5] if row.role == "assistant" else _TAG.sub(" ", row.text[: limit * 5]).strip()
    return one_line(text if text.startswith(row.label) else f"{row.label}: {text}", limit) or "(not recorded)"


def body(row: Row) -> str:
    """A row whole, as plain text."""
    if row.tool is None:
        return row.text
    arguments = row.blocks[0].get("input")
    listed = arguments.items() if isinstance(arguments, dict) else [("input", arguments)]
    lines = [f"{key}: {v if isinstance(v, str) else msgspec.json.encode(v).decode()}" for key, v in listed]
    return "\n".join([*lines, "", row.tool.output if row.tool.answered else "(no result)"])

"""How a row is named in a list, in the app and on the command line."""

import msgspec

from ninefold.compaction.draft import Fate
from ninefold.conversation import markup
from ninefold.conversation.rows import Kind, Row
from ninefold.text import one_line

FATE_MARKS = {Fate.KEPT: "=", Fate.SUMMARISED: "~", Fate.SHORTENED: "<", Fate.DROPPED: "-"}
_NAMES = {Kind.THINKING: "thinking", Kind.SUMMARY: "summary", Kind.BRIDGE: "bridge", Kind.ATTACHMENT: "attached"}


def who(row: Row, speaker: str) -> str:
    if row.tool:
        return one_line(row.tool.name.rpartition("__")[2], 40)
    if row.kind is Kind.REPLY:
        return speaker
    # A prompt with none of the person's words in it is the machine's, unless it is only a picture.
    return "you" if row.said or (row.kind is Kind.PROMPT and not row.label) else _NAMES.get(row.kind, "system")


def what(row: Row, project: str = "", limit: int = 160) -> str:
    if row.tool:
        subject = row.text[: limit * 4].replace(f"{project}/", "") if project else row.text
        outcome = " · refused" if row.tool.refused else " · failed" if row.tool.failed else ""
        answer = f" · you: {row.said}" if row.said else ""
        return one_line(one_line(subject, 60 if answer else limit - 10) + outcome + answer, limit)
    if row.said:
        return one_line(row.said, limit)
    text = markup.unwrapped(row.text)[: limit * 4].removeprefix("<system-reminder>")
    return one_line(f"{row.label}: {text}" if row.label else text, limit) or "(not recorded)"


def body(row: Row) -> str:
    """A row whole, as plain text."""
    if row.tool is None:
        return row.text
    arguments = row.blocks[0].get("input")
    listed = arguments.items() if isinstance(arguments, dict) else [("input", arguments)]
    lines = [f"{key}: {v if isinstance(v, str) else msgspec.json.encode(v).decode()}" for key, v in listed]
    return "\n".join([*lines, "", row.tool.output if row.tool.answered else "(no result)"])

"""The tags around what a compaction writes, by which any reader knows it from the person's words."""

import re

from ninefold.conversation.rows import Kind

SUMMARY = "conversation-summary"
FILES = "reattached-files"
CONTEXT = "reattached-context"
NOTE = "ninefold-note"
KINDS = {SUMMARY: Kind.SUMMARY, FILES: Kind.ATTACHMENT, CONTEXT: Kind.ATTACHMENT, NOTE: Kind.ATTACHMENT}
_OPENING = re.compile(rf"<({'|'.join(KINDS)})>\n")


def wrapped(tag: str, text: str, attributes: str = "") -> str:
    """Text inside cannot close the tag early and so pass for something outside it."""
    inside = text.replace(f"</{tag}>", f"<\\/{tag}>")
    return f"<{tag}{attributes}>\n{inside}\n</{tag}>"


def kind_of(text: str) -> Kind | None:
    """The kind of row that we wrote this text as, if we did."""
    found = _OPENING.match(text)
    return KINDS[found[1]] if found and text.endswith(f"</{found[1]}>") else None


def unwrapped(text: str) -> str:
    return text.partition("\n")[2].rpartition("\n")[0] if kind_of(text) else text

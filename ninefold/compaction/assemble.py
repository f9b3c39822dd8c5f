"""From a draft to the rows of the new context. Previews and accepts both come through here."""

from hashlib import sha256

from ninefold.compaction.attachments import attachment_texts
from ninefold.compaction.draft import Draft, Fate, Section
from ninefold.compaction.shorten import shortened, without_media
from ninefold.conversation import markup
from ninefold.conversation.history import Conversation
from ninefold.conversation.messages import copied, with_text
from ninefold.conversation.rows import Kind, Reply, Row, text_block
from ninefold.summary.material import NOTHING

OPENING = "The start of this conversation was removed."


def heading(draft: Draft, number: int, section: Section) -> str:
    return f"## {number}. {section.title}" if draft.options.template == "nine" else f"## {section.title}"


def summary_text(draft: Draft) -> str:
    """The summary as the user reads it, without the tag around it."""
    if draft.options.template == "repair":
        parts = [section.text for section in draft.editable]
    else:
        parts = [draft.lead_in.text] if draft.lead_in else []
        parts += [
            f"{heading(draft, n, s)}\n{(s.text.strip() and s.text) or NOTHING}" for n, s in enumerate(draft.sections, 1)
        ]
    return "\n\n".join(part.strip("\n") for part in parts if part.strip())


def new_rows(draft: Draft) -> list[Row]:
    """The summary, the bridge and the attachments."""
    if not draft.sections:
        return []
    summary = markup.wrapped(markup.SUMMARY, summary_text(draft))
    texts = [(Kind.SUMMARY, summary), (Kind.BRIDGE, draft.bridge)]
    texts += [(Kind.ATTACHMENT, text) for text in attachment_texts(draft.attachments)]
    return [_row(draft, kind, text) for kind, text in texts if text]


def kept_rows(draft: Draft, conversation: Conversation) -> list[Row]:
    rows = []
    for row in conversation.context:
        fate = draft.fate(row.id)
        if fate in (Fate.KEPT, Fate.SHORTENED):
            row = with_text(row, draft.texts[row.id]) if row.id in draft.texts else without_media(row)
            rows.append(shortened(row) if fate is Fate.SHORTENED else row)
    return copied(rows)


def joined(draft: Draft, kept: list[Row]) -> list[Row]:
    """The new rows, then the kept ones. The two are apart because only the first change with each keystroke."""
    new = new_rows(draft)
    if not kept:
        return new
    if kept[0].role == "assistant":
        # A bridge would run into the kept reply, and a context has to open with the user.
        new = new[:-1] if new and new[-1].kind is Kind.BRIDGE else new
        return (new or [_row(draft, Kind.ATTACHMENT, markup.wrapped(markup.NOTE, OPENING))]) + kept
    kept[0].opens = True
    return new + kept


def assemble(draft: Draft, conversation: Conversation) -> list[Row]:
    return joined(draft, kept_rows(draft, conversation))


def _row(draft: Draft, kind: Kind, text: str) -> Row:
    id = sha256(f"{draft.fingerprint}{kind}{text}".encode()).hexdigest()[:20]
    return Row(id, kind, text, [text_block(text)], reply=Reply(id) if kind is Kind.BRIDGE else None, opens=True)

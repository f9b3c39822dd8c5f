"""The figures that the Review screen shows, worked out away from the interface."""

from dataclasses import dataclass

from ninefold.check.finding import Finding
from ninefold.conversation.messages import to_messages
from ninefold.conversation.rows import Row
from ninefold.tokens.counter import counter_for
from ninefold.tokens.meter import Meter
from storage.actions.review import Review


@dataclass(frozen=True)
class Look:
    rows: list[Row]
    after: Meter
    messages: tuple[int, int]
    sizes: list[int]  # Of the lead-in, each section and each attachment.
    findings: list[Finding]
    notices: list[str]
    unread_project: bool


def look_at(review: Review) -> Look:
    preview = review.preview
    draft, counter, rows = preview.draft, counter_for(preview.conversation.model), preview.rows
    texts = [section.text for section in draft.editable] + [attachment.text for attachment in draft.attachments]
    notices = review.notices
    if unread := bool(review.unread_project):
        notices.append("This session is not in its agent's folder, so no files were read. Press F to allow that.")
    messages = len(to_messages(preview.conversation.context)), len(to_messages(rows))
    return Look(rows, preview.after, messages, list(map(counter.text, texts)), preview.findings, notices, unread)


def title_of(review: Review) -> str:
    basis, trims = review.saved.basis, review.draft.options.template == "trim"
    kind = "rollback " if basis.undo or basis.reverse else "repair " if basis.repair else "trim " * trims
    return f"Review · {kind}draft {review.id}"

import click

from ninefold.compaction.draft import Fate
from ninefold.conversation.messages import to_messages
from storage.actions.review import open_review
from storage.workspace import open_workspace
from tui.cli.output import json_option, show, show_json, tell
from tui.labels import FATE_MARKS, body, what, who


@click.command("diff")
@click.argument("draft")
@json_option
def command(draft: str, as_json: bool) -> None:
    """Show what becomes of each message, and what is new."""
    review = open_review(open_workspace(), draft)
    preview, speaker = review.preview, review.session.format.speaker
    before = [
        {"message": row.number, "fate": review.draft.fate(row.id), "who": who(row, speaker), "text": what(row)}
        | {"tokens": preview.before.rows[row.id]}
        for row in preview.conversation.context
    ]
    if reason := review.staleness():
        tell(f"The draft is stale: {reason}.")
    if as_json:
        show_json({"draft": review.id, "before": before, "after": to_messages(preview.rows)})
        return
    legend = ", ".join(f"{mark} {fate}" for fate, mark in FATE_MARKS.items())
    show(f"--- before: ~{preview.before.history:,} tokens ({legend})\n+++ after: ~{preview.after.history:,} tokens")
    lines = [
        f"{FATE_MARKS[Fate(str(entry['fate']))]} #{entry['message']:<5} {entry['who']:<10} "
        f"{entry['tokens']:>7,}  {entry['text']}"
        for entry in before
    ]
    for row in preview.rows:
        if not row.number or row.id in review.draft.texts or review.draft.fate(row.id) is Fate.SHORTENED:
            name = f"#{row.number} {who(row, speaker)}" if row.number else f"{row.role}: {row.kind}"
            lines += [f"@@ {name} @@", *(f"+ {line}" for line in body(row).split("\n"))]
    show("\n".join(lines))

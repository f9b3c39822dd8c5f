from collections.abc import Iterator

import click

from ninefold.compaction.draft import Fate
from ninefold.conversation.messages import to_messages
from ninefold.conversation.rows import Row
from ninefold.text import one_line
from storage.actions.review import Review, open_review
from storage.workspace import open_workspace
from tui.cli.output import Span, Style, json_option, room, show_json, show_lines, tell
from tui.cli.progress import progress
from tui.cli.rows import subject
from tui.labels import FATE_MARKS, body, outcome, what, who

STYLES: dict[Fate, Style] = {Fate.KEPT: "", Fate.SUMMARISED: "accent", Fate.SHORTENED: "warn", Fate.DROPPED: "bad"}


@click.command("diff")
@click.argument("draft")
@json_option
def command(draft: str, as_json: bool) -> None:
    """Show what becomes of each message, and what is new."""
    with progress("Reading the session"):
        review = open_review(open_workspace(), draft)
        preview, stale = review.preview, review.staleness()
        lines = [] if as_json else [*_before(review), [], *_after(review)]
    if as_json:
        before = [_as_json(review, row) for row in preview.conversation.context]
        show_json({"draft": review.id, "stale": bool(stale), "before": before, "after": to_messages(preview.rows)})
    else:
        show_lines(lines)
    if stale:
        tell(f"The draft is stale: {stale}. `ninefold accept {review.id} --refresh` drafts it again with your edits.")


def _as_json(review: Review, row: Row) -> dict[str, object]:
    about = {"message": row.number, "fate": review.draft.fate(row.id), "who": who(row, review.session.format.speaker)}
    return about | {"text": what(row), "outcome": outcome(row), "tokens": review.preview.before.rows[row.id]}


def _before(review: Review) -> Iterator[list[Span]]:
    meter, conversation, width = review.preview.before, review.preview.conversation, room(31)
    legend = ", ".join(f"{mark} {fate}" for fate, mark in FATE_MARKS.items())
    yield [(f"--- before: ~{meter.history:,} tokens", "strong"), (f" ({legend})", "muted")]
    for row in conversation.context:
        fate, name = review.draft.fate(row.id), one_line(who(row, review.session.format.speaker), 10)
        yield [
            (f"{FATE_MARKS[fate]} #{row.number:<6}", STYLES[fate]),
            (f" {name:<10}", "strong" if row.said else ""),
            (f" {f'~{meter.rows[row.id]:,}':>8}  ", "muted"),
            *subject(row, conversation.project, width),
        ]


def _after(review: Review) -> Iterator[list[Span]]:
    """The rows that are new or changed."""
    yield [(f"+++ after: ~{review.preview.after.history:,} tokens", "strong")]
    for row in review.preview.rows:
        if not row.number or row.id in review.draft.texts or review.draft.fate(row.id) is Fate.SHORTENED:
            speaker = review.session.format.speaker
            name = f"#{row.number} {who(row, speaker)}" if row.number else f"{row.role}: {row.kind}"
            yield [(f"@@ {name} @@", "accent")]
            for line in body(row).split("\n"):
                yield [("+ ", "good"), line]

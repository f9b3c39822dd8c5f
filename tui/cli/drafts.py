"""How the commands print a draft."""

import shlex
from collections.abc import Iterator

from ninefold.compaction.assemble import heading, summary_text
from ninefold.compaction.draft import Draft, Fate
from ninefold.conversation.messages import to_messages
from ninefold.text import plural
from storage.actions.accept import accept
from storage.actions.line import line_notices
from storage.actions.review import Review
from tui.cli.findings import finding_json, finding_spans
from tui.cli.outcomes import outcome_json, print_outcome
from tui.cli.output import Span, show_json, show_lines, tell
from tui.cli.progress import progress
from tui.display import change

MOST_FINDINGS = 10


def print_draft(review: Review, as_json: bool, accept_it: bool = False) -> None:
    preview, draft = review.preview, review.draft
    with progress("Checking and writing the draft" if accept_it else "Checking the draft"):
        messages, findings = to_messages(preview.rows), preview.findings
        before = {"messages": len(to_messages(preview.conversation.context)), "tokens": preview.before.history}
        after = {"messages": len(messages), "tokens": preview.after.history}
        notices = _notices(review)
        outcome = accept(review.workspace, review.id, known=review.session) if accept_it else None
    if as_json:
        notices += outcome.notices if outcome else []
        document = {"draft": review.id, "before": before, "after": after, "overhead": preview.before.overhead}
        document |= _draft_json(draft) | {"messages": messages, "findings": list(map(finding_json, findings))}
        show_json(document | (outcome_json(outcome) if outcome else {}) | {"notices": notices})
        tell(*notices)
        return
    sizes = (
        f"{plural(before['messages'], 'message')} and ~{before['tokens']:,} tokens become "
        f"{after['messages']:,} and ~{after['tokens']:,} ({change(before['tokens'], after['tokens'])})."
    )
    lines: list[list[Span]] = [*_contents(draft), [(f"Draft {review.id}:", "strong"), f" {sizes}"]]
    lines += map(finding_spans, findings[:MOST_FINDINGS])
    if more := len(findings[MOST_FINDINGS:]):
        lines.append([(f"  and {more} more, which --json lists", "muted")])
    show_lines(lines)
    tell(*notices, *(f"{section.title}: {section.note}" for section in draft.sections if section.note))
    if outcome:
        print_outcome(outcome, as_json)
    else:
        edit = f", ninefold edit {review.id} --section N," if draft.sections else ""
        tell(f"Next: ninefold diff {review.id}{edit} or ninefold accept {review.id}")


def _notices(review: Review) -> list[str]:
    notices = review.session.notices + line_notices(review.workspace, review.session)
    if project := review.unread_project:
        option = f"--project {shlex.quote(str(project))}"
        notices.append(f"This session is not from its agent's folder, so no files were read; {option} allows it.")
    return notices + review.notices


def _contents(draft: Draft) -> Iterator[list[Span]]:
    if draft.sections:
        headings = {heading(draft, number, section) for number, section in enumerate(draft.sections, 1)}
        for line in summary_text(draft).split("\n"):
            yield [(line, "strong" if line in headings else "")]
        yield []
    for item in draft.attachments:
        state = "Attached" if item.enabled else "Switched off"
        yield [f"{state}: {item.name} ", (f"({item.status or item.kind})", "muted")]
    if shortened := list(draft.fates.values()).count(Fate.SHORTENED):
        yield [f"Shortened: {plural(shortened, 'message')}"]


def _draft_json(draft: Draft) -> dict[str, object]:
    return {
        "estimated": True,
        "budget": draft.budget,
        "lead_in": draft.lead_in.text if draft.lead_in else "",
        "sections": [{"title": s.title, "text": s.text, "author": s.author, "note": s.note} for s in draft.sections],
        "attachments": [
            {"kind": item.kind, "name": item.name, "status": item.status, "enabled": item.enabled}
            for item in draft.attachments
        ],
    }

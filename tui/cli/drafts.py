"""How the commands print a draft, and the session that accepting or rolling back leads to."""

import shlex
from typing import TYPE_CHECKING

from tui.cli.output import show, show_json, tell
from tui.display import change

if TYPE_CHECKING:
    from ninefold.check.finding import Finding
    from storage.actions.move import Outcome
    from storage.actions.review import Review

MOST_FINDINGS = 10


def print_draft(review: "Review", as_json: bool, accept_it: bool = False) -> None:
    from ninefold.compaction.assemble import summary_text
    from ninefold.conversation.messages import to_messages
    from storage.actions.accept import accept
    from storage.actions.line import line_notices

    preview, draft = review.preview, review.draft
    messages, findings = to_messages(preview.rows), preview.findings
    before = {"messages": len(to_messages(preview.conversation.context)), "tokens": preview.before.history}
    after = {"messages": len(messages), "tokens": preview.after.history}
    notices = review.session.notices + line_notices(review.workspace, review.session) + preview.notices
    if project := review.unread_project:
        option = f"--project {shlex.quote(str(project))}"
        notices.append(f"This session is not from its agent's folder, so no files were read; {option} allows it.")
    outcome = accept(review.workspace, review.id, known=review.session) if accept_it else None
    if as_json:
        document = {"draft": review.id, "before": before, "after": after, "overhead": preview.before.overhead}
        document |= {"estimated": True, "budget": draft.budget, "lead_in": draft.lead_in.text if draft.lead_in else ""}
        document["sections"] = [
            {"title": s.title, "text": s.text, "author": s.author, "note": s.note} for s in draft.sections
        ]
        document["attachments"] = [
            {"kind": item.kind, "name": item.name, "status": item.status, "enabled": item.enabled}
            for item in draft.attachments
        ]
        document |= {"messages": messages, "findings": list(map(finding_json, findings)), "notices": notices}
        show_json(document | (_outcome_json(outcome) if outcome else {}))
        tell(*notices, *(outcome.notices if outcome else ()))
        return
    if draft.sections:
        show(summary_text(draft) + "\n")
    for item in draft.attachments:
        show(f"{'Attached' if item.enabled else 'Switched off'}: {item.name} ({item.status or item.kind})")
    show(
        f"Draft {review.id}: {before['messages']:,} messages and ~{before['tokens']:,} tokens become "
        f"{after['messages']:,} and ~{after['tokens']:,} ({change(before['tokens'], after['tokens'])})."
    )
    for finding in findings[:MOST_FINDINGS]:
        show(finding_line(finding))
    if findings[MOST_FINDINGS:]:
        show(f"  and {len(findings) - MOST_FINDINGS} more findings, which --json lists")
    tell(*notices, *(f"{s.title}: {s.note}" for s in draft.sections if s.note))
    if outcome:
        print_outcome(outcome, as_json)
    else:
        tell(f"Next: ninefold diff {review.id}, ninefold edit {review.id} --section N, or ninefold accept {review.id}")


def finding_json(finding: "Finding") -> dict[str, object]:
    return {"kind": finding.kind, "text": finding.text, "message": finding.number or None}


def finding_line(finding: "Finding") -> str:
    return f"  ! {finding.kind}{f' #{finding.number}' if finding.number else ''}: {finding.text}"


def print_outcome(outcome: "Outcome", as_json: bool) -> None:
    if as_json:
        show_json(_outcome_json(outcome) | {"notices": outcome.notices})
    else:
        show(f"{outcome.headline} Continue in {outcome.path}")
        if outcome.switch:
            show(f"In the running client, type:\n  {outcome.switch}")
        show(f"{'Or resume' if outcome.switch else 'Resume'} it with:\n  {outcome.resume}")
    tell(*outcome.notices)


def _outcome_json(outcome: "Outcome") -> dict[str, object]:
    return {"session": outcome.session, "path": str(outcome.path), "resume": outcome.resume, "switch": outcome.switch}

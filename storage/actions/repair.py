"""Drafts a past compaction again."""

from pathlib import Path

from ninefold.compaction.assemble import new_rows
from ninefold.compaction.draft import Fate, Options
from ninefold.compaction.fates import trim_fates
from ninefold.conversation.rows import Kind
from ninefold.tokens.counter import counter_for
from storage.actions.drafting import fitting_budget
from storage.actions.review import Review, start_review
from storage.session import Session
from storage.store import work
from storage.store.work import Basis
from storage.workspace import Workspace


def start_repair(
    workspace: Workspace, session: Session, compaction: int, anew: bool = False, project: Path | None = None
) -> Review:
    """A draft that edits a past compaction's summary, or with `anew` replaces it, and keeps the turns since."""
    event = session.compaction(compaction)
    after = work.choices_of(workspace.store, session.line).applied(event.after, session.conversation.rows)
    readable = any(row.kind is Kind.SUMMARY and row.text for row in after)  # Not encrypted, nor emptied by a drop.
    options = Options("repair")
    if anew or not readable:
        options = Options(upto=event.at + 1, stands_for=counter_for(session.conversation.model).rows(event.before))
    review = start_review(workspace, session, options, project, Basis(repair=compaction))
    if review.overflows:  # The turns since a later compaction come back too.
        _shorten_to_fit(review)
    return review


def _shorten_to_fit(review: Review) -> None:
    draft, preview = review.draft, review.preview
    counter = counter_for(preview.conversation.model)
    kept = [row for row in preview.conversation.context if draft.fate(row.id) is Fate.KEPT]
    room = max(1, fitting_budget(review.session) - counter.rows(new_rows(draft)))
    fates = trim_fates(kept, preview.choices, Options("trim", room), counter)
    review.decide([row for row in kept if fates[row.id] is Fate.SHORTENED], Fate.SHORTENED)
    review.draft.notices.append("Old tool output is shortened to fit under the auto-compact line.")
    review.save()

"""Everything about a session that is too slow for its first screen."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ninefold.compaction.draft import Fate
from ninefold.tokens.meter import Meter
from ninefold.tokens.weight import wasted_reads
from storage.session import Session
from storage.workspace import Workspace

if TYPE_CHECKING:
    from ninefold.compaction.choices import Choices
    from storage.actions.review import Review

GONE = "This session's file is gone, so this is ninefold's copy. In the list of sessions, r puts it back."


@dataclass(frozen=True)
class Survey:
    choices: "Choices"
    wasted: dict[str, str]
    notices: list[str]
    live: bool
    may_store: bool
    fates: dict[str, Fate]  # Those of the draft in hand, if there is one.
    after: Meter | None
    latest: Path | None  # Where the line has moved on to.


def survey(workspace: Workspace, session: Session, review: "Review | None") -> Survey:
    from storage.actions.line import departure, line_notices
    from storage.actions.unwanted import Unwanted
    from storage.store.operations import of_line
    from storage.store.work import choices_of, drafts_of

    stale = False
    if review is None and drafts_of(workspace.store, str(session.path)):
        from storage.actions.review import latest_review

        review = latest_review(workspace, session, "nine")
        stale = bool(review and review.staleness())
    context, moves = session.conversation.context, departure(session, of_line(workspace.store, session.line))
    kept: dict[str, Fate] = (
        {id: fate for id, fate in review.draft.fates.items() if fate is not Fate.DROPPED} if review else {}
    )
    return Survey(
        choices_of(workspace.store, session.line),
        wasted_reads(context) if session.meter.rows else {},
        [GONE] * (not session.path.exists()) + session.notices + line_notices(workspace, session),
        session.format.is_live(session.transcript),
        not Unwanted(workspace).file(session.format, session.path),
        kept,
        review.preview.after if review and not stale else None,
        Path(moves[-1].target.path) if moves else None,
    )

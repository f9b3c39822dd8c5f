"""Writes a draft as a session that the agent resumes."""

from pathlib import Path

from ninefold.errors import NinefoldError
from storage.actions.move import Outcome, kept, move_to_new
from storage.actions.review import Review
from storage.store import operations, work
from storage.store.operations import Verb
from storage.workspace import Workspace


class StaleDraft(NinefoldError):
    pass


def accept(workspace: Workspace, name: str, refresh: bool = False) -> Outcome:
    """With `refresh`, a stale draft is made again first, with its edits."""
    saved = work.find_draft(workspace.store, name)
    log = operations.of_line(workspace.store, saved.line)
    standing, _ = operations.stacks(log)
    if done := next((operation for operation in standing if operation.draft == saved.id), None):
        cause = f"Draft {saved.id} was already accepted, as session {done.target.session}."
        raise NinefoldError(cause, "Resume that session, or roll it back first.")
    source = kept(workspace, Path(saved.path))
    review = Review(workspace, source.session, saved)
    if reason := review.staleness():
        if not refresh:
            step = f"Nothing was written; `ninefold accept {saved.id} --refresh` drafts it again with your edits."
            raise StaleDraft(f"The draft is stale: {reason}.", step)
        review.refresh()
    basis = saved.basis
    kind: Verb = "rollback" if basis.undo or basis.reverse else "accept"
    if any(operation.id == basis.reverse and operation.kind == "rollback" for operation in log):
        kind = "redo"
    rows = review.preview.rows
    return move_to_new(workspace, source, rows, kind, draft=saved.id, reverses=basis.reverse, compaction=basis.undo)

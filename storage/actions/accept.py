"""Writes a draft as a session that the agent resumes."""

from collections.abc import Sequence
from pathlib import Path

from ninefold.errors import NinefoldError
from storage.actions.line import departure, followed
from storage.actions.move import Outcome, Step, kept, move_to_new
from storage.actions.review import Review
from storage.actions.settle import settled_log
from storage.session import Session
from storage.store import work
from storage.store.operations import Operation, Verb
from storage.store.work import SavedDraft
from storage.workspace import Workspace


class StaleDraft(NinefoldError):
    pass


def accept(workspace: Workspace, name: str, refresh: bool = False, known: Session | None = None) -> Outcome:
    """With `refresh`, a stale draft is made again first, with its edits. `known` saves reading an unchanged session."""
    saved = work.find_draft(workspace.store, name)
    log, basis = settled_log(workspace, saved.line), saved.basis
    _refuse_repeat(saved, log)
    source = kept(workspace, Path(saved.path), known)
    review = Review(workspace, source.session, saved)
    notices = []
    if reason := review.staleness():
        if not refresh:
            step = f"Nothing was written; `ninefold accept {saved.id} --refresh` drafts it again with your edits."
            raise StaleDraft(f"The draft is stale: {reason}.", step)
        review.refresh()
        notices += [f"It was drafted again with your edits, because {reason}.", *review.notices]
    if steps := departure(source.session, log):
        notices.append(f"The line had already moved on to {steps[-1].target.session}; turns made there stay there.")
    kind: Verb = "rollback" if basis.undo or basis.reverse else "accept"
    if any(operation.id == basis.reverse and operation.kind == "rollback" for operation in log):
        kind = "redo"
    if kind != "accept":
        notices.append(f"Any turns made since {'are carried over' if basis.carry else 'stay where they were made'}.")
    asked = Step(kind, log, basis.reverse, basis.undo, saved.id, review.draft.options.template, basis.repair)
    return move_to_new(workspace, source, review.preview.rows, asked, notices)


def _refuse_repeat(saved: SavedDraft, log: Sequence[Operation]) -> None:
    """Doing it twice would leave the turns since the first time behind."""
    for index, done in enumerate(log):
        same = done.draft == saved.id or (done.reverses and done.reverses == saved.basis.reverse)
        if same and followed(done.source.path, log[index:]) != Path(saved.path):
            what = "was already accepted" if done.draft == saved.id else f"is for a {done.kind} that was already made"
            cause = f"Draft {saved.id} {what}, as session {done.target.session}."
            raise NinefoldError(cause, f"`ninefold log {done.target.session}` shows where to continue.")

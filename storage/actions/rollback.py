"""Rolling back and redoing. Both reverse an earlier operation, and both carry over the turns made since."""

from pathlib import Path

from ninefold.compaction.draft import Options
from ninefold.conversation.messages import copied
from ninefold.errors import NinefoldError
from ninefold.tokens.counter import counter_for
from storage.actions.line import based, followed, head
from storage.actions.move import Kept, Outcome, kept, move_back, move_to_new
from storage.actions.review import start_review
from storage.session import Session
from storage.store import operations
from storage.store.operations import Operation, Verb
from storage.store.work import Basis
from storage.workspace import Workspace

HEADROOM = 0.85  # A context trimmed to the very line would be compacted again after one turn.


class WouldOverflow(NinefoldError):
    """The restored context is too large. `draft` is the id of a smaller one, saved for review."""

    draft: str


def rollback(
    workspace: Workspace, session: Session, compaction: int | None = None, force: bool = False, carry: bool = True
) -> Outcome:
    """Undo the line's latest accept, or any one compaction. Without `carry`, later turns stay where they were made."""
    standing, _ = operations.stacks(operations.of_line(workspace.store, session.line))
    if compaction is not None:
        current = head(workspace, session)
        event = current.compaction(compaction)
        if not standing or event.id != str(standing[-1].id):
            source = kept(workspace, current.path)
            if not carry and event.before:
                return move_to_new(workspace, source, copied(event.before), "rollback", compaction=compaction)
            if not event.before:
                cause = f"The history before compaction {compaction} is not in this session."
                raise NinefoldError(cause, "Repair its summary instead.")
            return _restore(workspace, source, Basis(undo=compaction), "rollback", force)
    if not standing:
        step = "Accept a draft first, or name one of the agent's compactions with --compaction N."
        raise NinefoldError("This line has no accept to roll back.", step)
    return _reverse(workspace, standing[-1], "rollback", force, carry)


def redo(workspace: Workspace, session: Session, force: bool = False) -> Outcome:
    _, undone = operations.stacks(operations.of_line(workspace.store, session.line))
    if not undone:
        raise NinefoldError("This line has no rollback to redo.", f"`ninefold log {session.id}` shows what was done.")
    return _reverse(workspace, undone[-1], "redo", force, carry=True)


def _reverse(workspace: Workspace, operation: Operation, kind: Verb, force: bool, carry: bool) -> Outcome:
    later = [other for other in operations.of_line(workspace.store, operation.line) if other.id > operation.id]
    current = kept(workspace, followed(operation.target.path, later))
    earlier = kept(workspace, Path(operation.source.path))
    if carry and current.session.conversation.turns_since(earlier.session.conversation.rows):
        return _restore(workspace, current, Basis(reverse=operation.id), kind, force)
    return move_back(workspace, current, earlier, kind, operation.id)


def _restore(workspace: Workspace, source: Kept, basis: Basis, kind: Verb, force: bool) -> Outcome:
    session = source.session
    rows = copied(based(workspace, session, basis).context)
    overhead, limit = session.meter.overhead, session.limits.compact_at
    tokens = overhead + counter_for(session.conversation.model).rows(rows)
    if force or tokens < limit:
        return move_to_new(workspace, source, rows, kind, reverses=basis.reverse, compaction=basis.undo)
    review = start_review(workspace, session, Options("trim", max(1, int(limit * HEADROOM) - overhead)), basis=basis)
    if review.preview.after.total >= limit:  # The prose alone is too much.
        review.refresh(Options())
    error = WouldOverflow(
        f"With the later turns, that context is ~{tokens:,} tokens, past the auto-compact line at {limit:,}.",
        f"Nothing was written; `ninefold accept {review.id}` takes a trimmed draft of "
        f"~{review.preview.after.total:,}, or --force writes it whole.",
    )
    error.draft = review.id
    raise error

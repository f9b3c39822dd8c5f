"""Rolling back and redoing. Both reverse an earlier operation, and both carry over the turns made since."""

from collections.abc import Sequence
from dataclasses import replace

from ninefold.compaction.assemble import joined
from ninefold.compaction.draft import Draft, Options
from ninefold.conversation.messages import copied
from ninefold.conversation.rows import Row
from ninefold.errors import NinefoldError
from ninefold.tokens.counter import counter_for
from storage.actions.line import based, counted, followed, head, left_by
from storage.actions.move import Kept, Outcome, Step, kept, move_back, move_to_new
from storage.actions.settle import settled_log
from storage.actions.standing import next_to_redo, next_to_roll_back, undone_ids
from storage.session import Session
from storage.store.operations import Operation
from storage.store.work import Basis
from storage.workspace import Workspace


class WouldOverflow(NinefoldError):
    """The restored context is too large. `draft` is the id of a smaller one, saved for review."""

    draft: str


def rollback(
    workspace: Workspace, session: Session, compaction: int | None = None, force: bool = False, carry: bool = True
) -> Outcome:
    """Undo the line's latest accept, or any one compaction. Without `carry`, later turns stay where they were made."""
    log = settled_log(workspace, session.line)
    if compaction is not None:
        return _undo(workspace, head(workspace, session), Step("rollback", log, compaction=compaction), force, carry)
    latest = next_to_roll_back(log)
    if not latest:
        step = f"To undo one of the agent's compactions, add --compaction N from {session.log_command}."
        step = step if session.compactions else "`ninefold compact` drafts one."
        raise NinefoldError("This line has no accept to roll back.", step)
    source = _reached(workspace, session, latest, log)
    return _reverse(workspace, source, latest, Step("rollback", log), force, carry)


def redo(workspace: Workspace, session: Session, force: bool = False) -> Outcome:
    log = settled_log(workspace, session.line)
    latest = next_to_redo(log)
    if not latest:
        raise NinefoldError("This line has no rollback to redo.", f"{session.log_command} shows what was done.")
    source = _reached(workspace, session, latest, log)
    return _reverse(workspace, source, latest, Step("redo", log), force, carry=True)


def _reached(workspace: Workspace, known: Session, operation: Operation, log: Sequence[Operation]) -> Kept:
    """Where the line has come to since this operation."""
    return kept(workspace, followed(operation.target.path, [other for other in log if other.id > operation.id]), known)


def _undo(workspace: Workspace, session: Session, step: Step, force: bool, carry: bool) -> Outcome:
    number = step.compaction or 0
    event = session.compaction(number)
    ours = next((op for op in step.log if not event.native and str(op.id) == event.id), None)
    if event.id in undone_ids(session, step.log):
        raise NinefoldError(f"Compaction {number} is already rolled back.", f"Continue in session {session.id}.")
    if not event.before:
        cause = f"The history before compaction {number} is not in this session."
        raise NinefoldError(cause, "Repair its summary instead.")
    source = kept(workspace, session.path, session)
    if ours:
        return _reverse(workspace, source, ours, step, force, carry)
    turns = source.session.conversation.undone(event)[len(event.before) :]
    return _restore(workspace, source, step, turns, force, carry)


def _reverse(workspace: Workspace, source: Kept, operation: Operation, step: Step, force: bool, carry: bool) -> Outcome:
    step = replace(step, reverses=operation.id)
    earlier, intact = left_by(workspace, operation, source.session)
    turns = source.session.conversation.turns_since(earlier.conversation.rows)
    if turns and carry:
        return _restore(workspace, source, step, turns, force, carry)
    if intact:
        return move_back(workspace, source, earlier, step, _fate_of(turns, source.session, carry))
    # Something has rewritten the earlier file, so our copy of its context goes into a new one.
    return _restore(workspace, source, step, turns, force=True, carry=carry)


def _fate_of(turns: list[Row], session: Session, carry: bool) -> list[str]:
    fate = "Carried over" if carry else f"Left in {session.id}"
    return [f"{fate}: {counted(turns)} made since."] if turns else []


def _restore(workspace: Workspace, source: Kept, step: Step, turns: list[Row], force: bool, carry: bool) -> Outcome:
    session, basis = source.session, Basis(step.reverses, step.compaction, carry=carry)
    restored = based(workspace, session, basis)
    # As in a trim that shortens nothing, a context that starts in mid-reply gets an opening note.
    rows = joined(Draft(Options("trim"), restored.fingerprint(), ""), copied(restored.context))
    limit = session.limits.compact_at
    tokens = session.meter.overhead + counter_for(session.conversation.model).rows(rows)
    if force or tokens < limit:
        return move_to_new(workspace, source, rows, step, _fate_of(turns, session, carry))
    from storage.actions.drafting import fitting_budget  # The summariser is seldom needed here.
    from storage.actions.review import start_review

    review = start_review(workspace, session, Options("trim", fitting_budget(session)), basis=basis)
    if review.overflows:  # The prose alone is too much.
        review.refresh(Options())
    smaller = "summarised" if review.draft.sections else "trimmed"
    error = WouldOverflow(
        f"The restored context would be ~{tokens:,} tokens, past the auto-compact line at {limit:,}.",
        f"Nothing was written; `ninefold accept {review.id}` takes a {smaller} draft of "
        f"~{review.preview.after.total:,}, or --force writes it whole.",
    )
    error.draft = review.id
    raise error

"""Rolling back, redoing and repairing. The list of events and each event's diff share these keys."""

from collections.abc import Callable, Sequence
from functools import partial

from ninefold.errors import NinefoldError
from storage.actions.line import Event
from storage.actions.move import Outcome
from storage.actions.repair import start_repair
from storage.actions.review import Review, open_review
from storage.actions.rollback import WouldOverflow, redo, rollback
from storage.actions.standing import next_to_redo, next_to_roll_back
from storage.session import Session
from tui.app.dialogs.ask import Choose
from tui.app.dialogs.dialog import Confirm
from tui.app.keys import key
from tui.app.page import Page


class UndoingPage(Page):
    BINDINGS = [
        key("u", "roll_back", "roll back", "Undo this compaction, keeping the turns made since"),
        key("U,ctrl+r", "redo", "redo", "Undo the latest rollback"),
        key("r", "repair", "repair", "Edit or replace this compaction's summary, keeping the turns made since"),
    ]

    def __init__(self, session: Session, log: Sequence[Event] = ()) -> None:
        super().__init__()
        self.session, self.log_events = session, log

    @property
    def event(self) -> Event | None:
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        event, log = self.event, [event.operation for event in self.log_events if event.operation]
        if action == "roll_back":
            return not event.undone if event and event.number else bool(next_to_roll_back(log))
        if action == "repair":
            return bool(event and event.number)
        return action != "redo" or bool(next_to_redo(log))

    def action_roll_back(self) -> None:
        number = self.event.number if self.event else None
        what = f"compaction {number}" if number else "the latest accept"
        text = f"Go back to the context from before {what}?\nTurns made since are carried over, and you can redo it."
        step = partial(rollback, self.workspace, self.session, number)
        self.app.push_screen(Confirm("Roll back", text), lambda yes: self._move("Rolling back", step) if yes else None)

    def action_redo(self) -> None:
        self._move("Redoing", partial(redo, self.workspace, self.session))

    def _move(self, label: str, step: Callable[..., Outcome]) -> None:
        def failed(error: NinefoldError) -> None:
            def chosen(index: int | None) -> None:
                if index == 0 and isinstance(error, WouldOverflow):
                    self.job(partial(open_review, self.workspace, error.draft), self.open_review, label="Drafting")
                elif index == 1:
                    self._move(label, partial(step, force=True))

            if isinstance(error, WouldOverflow):
                options = [
                    "Review a trimmed draft that fits",
                    "Write it whole; the agent will compact it again at once",
                ]
                self.app.push_screen(Choose("Too large to restore whole", options, error.cause), chosen)
            else:
                self.shell.report(error)

        if not any(job.writes for job in self.jobs):
            self.job(step, self.shell.continue_in, label=label, writes=True, failed=failed)

    def action_repair(self) -> None:
        number = self.event.number if self.event else None

        def chosen(index: int | None) -> None:
            if number and index is not None:
                work = partial(start_repair, self.workspace, self.session, number, anew=index == 1)
                self.job(work, self.open_review, label="Drafting", writes=True)

        options = ["Edit its summary", "Replace it with nine sections from the raw history"]
        self.app.push_screen(Choose(f"Repair compaction {number}", options, "The turns made since are kept."), chosen)

    def open_review(self, review: Review) -> None:
        from tui.app.review.screen import ReviewScreen

        self.app.push_screen(ReviewScreen(review))

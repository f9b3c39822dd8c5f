"""Says how to go on after an accept, a rollback or a redo."""

from typing import TYPE_CHECKING, cast

from textual.app import ComposeResult

from storage.actions.move import Outcome
from tui.app.dialogs.dialog import Dialog
from tui.app.keys import key
from tui.app.spans import Line
from tui.app.widgets.lines import Lines, notices, paragraphs

if TYPE_CHECKING:
    from tui.app.app import NinefoldApp


class OutcomeDialog(Dialog[None]):
    BINDINGS = [
        key("y", "copy_resume", "copy", "Copy the command that resumes this session"),
        key("escape,enter", "back", "close", "Close this window"),
    ]

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome.headline.rstrip("."))
        self.outcome = outcome

    def body(self) -> ComposeResult:
        outcome = self.outcome
        lines: list[Line] = []
        if outcome.switch:
            lines += [[("In the client that is running, type:", "")], [], [(outcome.switch, "bold good")], []]
        lines += [[("Or resume it with:" if outcome.switch else "Resume it with:", "")], []]
        lines += [[(outcome.resume, "bold good")], [], [("Nothing is lost: History can take this back.", "muted")]]
        yield Lines(paragraphs(*lines))
        yield Lines(notices(outcome.notices))

    def action_copy_resume(self) -> None:
        cast("NinefoldApp", self.app).copy(self.outcome.switch or self.outcome.resume)

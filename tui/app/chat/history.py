"""A chat's History: its compactions and operations like any session's, and its turns."""

from collections.abc import Iterator
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from ninefold.compaction.choices import Choices
from ninefold.conversation.rows import Row
from ninefold.text import one_line
from storage.actions import choose
from storage.actions.chat import turns_of
from storage.actions.line import Event
from storage.session import Session
from tui.app.chat.turns import drawn
from tui.app.history.screen import HistoryScreen
from tui.app.spans import Line, fit
from tui.app.widgets.line_list import LineList


class TurnList(LineList[list[Row]]):
    BINDINGS = [
        Binding(
            "u",
            "screen.take_back",
            "take back or restore",
            tooltip="Keep this turn from the model, or not",
            id="take_back",
        )
    ]


class ChatHistory(HistoryScreen):
    HELP = f"{HistoryScreen.HELP}\n\nTab moves to the turns. One that is taken back is never sent or summarised again."
    CSS_PATH = "history.tcss"

    def __init__(self, session: Session, dropped: set[str]) -> None:
        super().__init__(session)
        self._dropped = dropped
        self._turns = TurnList(self._line, classes="pane")
        self._turns.border_title = "Turns"

    def compose(self) -> ComposeResult:
        *above, summary, keys = super().compose()
        yield from (*above, self._turns, summary, keys)

    def _show(self, session: Session, log: list[Event]) -> None:
        super()._show(session, log)
        turns = turns_of(session.conversation.history())
        self._turns.styles.height = len(turns) + 2
        self._turns.show(turns, len(turns))
        self.events.display, self._summary.display = bool(log), True
        (self.events if log else self._turns).focus()

    def on_descendant_focus(self) -> None:
        if isinstance(focused := self.focused, LineList):
            focused.go_to(focused.cursor)

    def on_line_list_moved(self, event: LineList.Moved) -> None:  # type: ignore[override]
        if event.list is self._turns:
            event.prevent_default()
            if self._turns.has_focus and (turn := self._turns.current):
                self.jobs = [job for job in self.jobs if job.group != "examine"]
                self._summary.border_title = Content(f"Turn from #{turn[0].number}")
                self._summary.show(partial(self._whole, turn))

    def on_line_list_chosen(self, event: LineList.Chosen) -> None:  # type: ignore[override]
        if event.list is self._turns:
            event.prevent_default()
            self._summary.focus()

    def action_take_back(self) -> None:
        def changed(choices: Choices) -> None:
            self._dropped = choices.dropped
            self._turns.refresh()

        if turn := self._turns.current:
            work = partial(choose.drop, self.workspace, self.session, turn, turn[0].id not in self._dropped)
            self.job(work, changed, writes=True)

    def _line(self, turn: list[Row], width: int) -> Line:
        state = "taken back" * (turn[0].id in self._dropped)
        text = fit(one_line(turn[0].text), width - 7 - len(state))
        return [(f"{f'#{turn[0].number}':>5}  ", "muted"), (text, "muted" if state else ""), (state, "warn")]

    def _whole(self, turn: list[Row], width: int) -> Iterator[Line]:
        return (line for row in turn for line in drawn(row, self.session.format.speaker, width))

"""What the user can decide about messages. The message list and the diff share these keys."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ninefold.compaction.draft import Fate
from ninefold.conversation.rows import Kind, Row
from storage.session import Session
from tui.app.keys import key
from tui.app.page import Page
from tui.app.widgets.message_list import MessageList

if TYPE_CHECKING:
    from ninefold.compaction.choices import Choices
    from storage.actions.review import Review

DECISIONS = ("pin", "drop", "keep", "shorten", "reword", "up_to")


class DecidingPage(Page):
    BINDINGS = [
        key("p", "pin", "pin", "Pin or unpin: every later compaction carries it word for word"),
        key("d", "drop", "drop", "Drop it from every later draft, or take it back in"),
        key("equals_sign", "keep", "keep", "Keep it as it is instead of summarising it"),
        key("s", "shorten", "shorten", "Keep only its first and last lines"),
        key("E", "reword", "edit message", "Edit its text, or a call's output, and keep it", show=False),
        key("u", "up_to", "up to here", "Compact only what comes before this turn", show=False),
        key("P", "notes", "note", "Add a pinned note, or remove one", show=False),
    ]
    messages: MessageList

    @property
    def subject(self) -> Session:
        raise NotImplementedError

    def change(self, step: "Callable[[Review], object]") -> None:
        """Apply `step` to this screen's draft away from the interface, then show the effect."""
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self.focused is self.messages if action in DECISIONS else True

    def action_back(self) -> None:
        if not self.messages.end_range():
            super().action_back()

    def action_pin(self) -> None:
        from storage.actions import choose

        def pin(review: "Review", rows: list[Row]) -> None:
            pinned = {pin.row for pin in review.preview.choices.pins}
            choose.pin(review.workspace, review.session, rows, rows[0].id not in pinned)
            review.refresh()

        self._with_selection(pin)

    def action_drop(self) -> None:
        self._toggle(Fate.DROPPED)

    def action_keep(self) -> None:
        self._toggle(Fate.KEPT)

    def action_shorten(self) -> None:
        self._toggle(Fate.SHORTENED)

    def action_up_to(self) -> None:
        def up_to(review: "Review", rows: list[Row]) -> None:
            earlier = review.preview.conversation.rows[: rows[0].number]
            start = next((row.number for row in reversed(earlier) if row.kind is Kind.PROMPT), 1)
            options = review.draft.options
            review.refresh(replace(options, upto=None if options.upto == start else start))

        self._with_selection(up_to)

    def action_reword(self) -> None:
        from storage.actions import choose
        from tui.app.dialogs.reword import Reword

        row = self.messages.row
        if row is None or not self._can_keep([row]):
            return
        store = partial(choose.reword, self.workspace, self.subject, row)

        def keep(review: "Review", text: str) -> None:
            store(text)
            review.decide([row], Fate.KEPT)

        self.app.push_screen(
            Reword(row, self._choices().rewritten.get(row.id), lambda typed: self.shell.writer.submit(store, typed)),
            lambda text: None if text is None else self.change(partial(keep, text=text)),
        )

    def action_notes(self) -> None:
        from storage.actions import choose
        from tui.app.dialogs.ask import Notes

        # Also pins whose message a rollback left behind, as they have no row to unpin.
        old = {pin.text: pin for pin in self._choices().pins if not pin.number}

        def pin(review: "Review", new: list[str]) -> None:
            for text in new:
                if text not in old:
                    choose.note(self.workspace, self.subject, text)
            choose.unpin(self.workspace, self.subject, [pin for text, pin in old.items() if text not in new])
            review.refresh()

        def closed(new: list[str] | None) -> None:
            if new is not None and new != list(old):
                self.change(partial(pin, new=new))

        self.app.push_screen(Notes(list(old)), closed)

    def _choices(self) -> "Choices":
        from storage.actions.choose import choices_in

        return choices_in(self.workspace, self.subject)

    def _toggle(self, fate: Fate) -> None:
        def decide(review: "Review", rows: list[Row]) -> None:
            first = rows[0].id
            already = (
                first in review.preview.choices.dropped if fate is Fate.DROPPED else review.draft.fate(first) is fate
            )
            usual = Fate.KEPT if review.draft.options.template in ("trim", "repair") else Fate.SUMMARISED
            review.decide(rows, usual if already else fate)

        if fate is Fate.DROPPED or self._can_keep(self.messages.selected_rows):
            self._with_selection(decide)

    def _can_keep(self, rows: list[Row]) -> bool:
        held = self.messages.marks.in_context
        if any(row.kind is not Kind.THINKING and (held is None or row.id in held) for row in rows):
            return True
        self.shell.tell("Thinking, and what has left the context, cannot be kept. Pin a message to bring it back.")
        return False

    def _with_selection(self, step: "Callable[[Review, list[Row]], None]") -> None:
        if rows := self.messages.selected_rows:
            self.messages.end_range()
            self.change(lambda review: step(review, rows))

"""What the user can decide about messages. The message list and the diff share these keys."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ninefold.compaction.draft import Fate
from ninefold.conversation.rows import Kind, Row
from tui.app.keys import key
from tui.app.page import Page
from tui.app.widgets.message_list import MessageList

if TYPE_CHECKING:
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

    def change(self, step: "Callable[[Review], object]") -> None:
        """Apply `step` to this screen's draft away from the interface, then show the effect."""
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self.messages.has_focus if action in DECISIONS else True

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
        from storage.store.work import choices_of
        from tui.app.dialogs.reword import Reword

        row = self.messages.row
        if row is None or not self._can_keep([row]):
            return

        def reword(review: "Review", text: str) -> None:
            choose.reword(review.workspace, review.session, row, text)
            review.decide([row], Fate.KEPT)

        def ask(review: "Review") -> None:
            own = row.tool.output if row.tool else row.text
            text = choices_of(review.workspace.store, review.session.line).rewritten.get(row.id, own)
            store = partial(choose.reword, review.workspace, review.session, row)
            heading = f"#{row.number}{' output' * bool(row.tool)}"
            dialog = Reword(heading, text, lambda typed: self.shell.writer.submit(store, typed))
            self.call_later(self.app.push_screen, dialog, save)

        def save(text: str | None) -> None:
            if text is not None:
                self.change(lambda review: reword(review, text))

        self.change(ask)

    def action_notes(self) -> None:
        from storage.actions import choose
        from tui.app.dialogs.ask import Ask

        def pin(review: "Review", old: list[str], new: list[str]) -> None:
            for text in dict.fromkeys(filter(None, old + new)):
                choose.note(review.workspace, review.session, text, text in new)
            review.refresh()

        def ask(review: "Review") -> None:
            notes = [pin.text for pin in review.preview.choices.pins if not pin.row]
            fields = {"A new note, carried word for word by every later compaction": ""}
            fields |= {f"Note {number} (empty it to remove it)": text for number, text in enumerate(notes, 1)}
            self.call_later(
                self.app.push_screen,
                Ask("Pinned notes", fields),
                lambda answers: self.change(lambda review: pin(review, notes, answers)) if answers else None,
            )

        self.change(ask)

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

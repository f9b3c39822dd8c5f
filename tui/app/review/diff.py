"""Before and after, side by side. Moving on either side shows the counterpart on the other."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import cast

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content

from ninefold.conversation.rows import Row
from tui.app.dialogs.message import viewer_of
from tui.app.page import Page
from tui.app.review.links import Linked, linked_lines
from tui.app.spans import Line, clean
from tui.app.widgets.line_list import LineList
from tui.app.widgets.message_list import Marks, MessageList, message_line


class Diff(Horizontal):
    def __init__(self) -> None:
        super().__init__()
        self.before = MessageList(classes="pane", empty="The history before this is not in the session.")
        self.after = LineList[Linked](self._line, empty="Laying out…", classes="pane")
        self.before.border_title, self.after.border_title = "Before", "After"
        self._history: Sequence[Row] = ()
        self._sides: tuple[Sequence[Row], Sequence[Row]] = ((), ())
        self._after_marks = Marks()
        self._indexes: dict[int, int] = {}
        self._lines: dict[int, list[int]] = {}
        self._width = 0

    def compose(self) -> ComposeResult:
        yield self.before
        yield self.after

    def show(
        self, history: Sequence[Row], before: Sequence[Row], after: Sequence[Row], marks: Marks, weights: dict[str, int]
    ) -> None:
        """`marks` describe the rows before, and `weights` the rows after."""
        self._history, self._sides, self._width = history, (before, after), 0
        self._after_marks = replace(marks, weights=weights, wasted={}, rewritten={})
        self._indexes = {row.number: index for index, row in enumerate(before)}
        self.before.mark(marks)
        first_words = next((index for index, row in enumerate(before) if row.said), 0)
        self.before.show(before, None if self.before.items else first_words)
        self.call_after_refresh(self.on_resize)

    def on_resize(self) -> None:
        width = self.after.size.width - 3
        if width > 0 and width != self._width and self._sides[1]:
            self._width = width
            cast(Page, self.screen).job(partial(linked_lines, *self._sides, width), self._laid_out, group="diff")

    def on_show(self) -> None:
        self.call_after_refresh(self.on_resize)

    def _laid_out(self, lines: list[Linked]) -> None:
        again, self._lines = bool(self._lines), {}
        for index, line in enumerate(lines):
            for number in line.sources:
                self._lines.setdefault(number, []).append(index)
        self.after.show(lines)
        self._link_from_before(scroll=again and not self.after.has_focus)

    def on_line_list_moved(self, event: LineList.Moved) -> None:
        if event.list is self.before and self.before.has_focus:
            self._link_from_before(scroll=bool(self._lines))
        elif event.list is self.after and self.after.has_focus:
            self._link_from_after()

    def _link_from_before(self, scroll: bool) -> None:
        row = self.before.row
        lines = self._lines.get(row.number, []) if row else []
        self.before.link(())
        self.after.link(lines)
        places = dict.fromkeys(filter(None, (self.after.items[index].heading for index in lines)))
        whole = any(self.after.items[index].row for index in lines)
        note = (
            "is carried over" if whole else f"in {', '.join(places) or 'the summary'}" if lines else "is not mentioned"
        )
        self.after.border_subtitle = Content(clean(f"#{row.number} {note}") if row else "")
        if lines and scroll:
            # The person's words have their own section; the others only quote them.
            own = (index for index in lines if "user instructions" in self.after.items[index].heading)
            self.after.go_to(next(own, lines[0]), centre=True)

    def _link_from_after(self) -> None:
        sources = self.after.current.sources if self.after.current else ()
        indexes = [self._indexes[number] for number in sources if number in self._indexes]
        self.before.link(indexes)
        self.after.link(())
        earlier = sources and not indexes
        self.after.border_subtitle = Content(
            f"#{sources[0]} is from earlier history: Enter shows it" if earlier else ""
        )
        if indexes:
            self.before.go_to(indexes[0], centre=True)

    def on_line_list_chosen(self, event: LineList.Chosen) -> None:
        event.stop()
        line = self.after.current
        if event.list is self.before:
            self._view(self.before.row)
        elif line and (line.row or line.sources):
            self._view(line.row or self._source(line.sources[0]))

    def reveal(self, number: int) -> None:
        if not self.before.go_to_number(number):
            self._view(self._source(number))

    def _source(self, number: int) -> Row | None:
        return self._history[number - 1] if 0 < number <= len(self._history) else None

    def _view(self, row: Row | None) -> None:
        if row:
            self.app.push_screen(viewer_of(row, self.before.marks))

    def _line(self, line: Linked, width: int) -> Line:
        return message_line(line.row, self._after_marks, width) if line.row else line.spans

"""A list that draws only the lines on screen, so that its length does not matter."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from textual import events
from textual.binding import Binding
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from tui.app.keys import key
from tui.app.spans import Line, strip_of, wrapped

T = TypeVar("T")


class LineList(ScrollView, Generic[T], can_focus=True):
    """`draw(item, width)` gives an item's line. `header(width)` stays on top; `empty` says what to do with no items."""

    BINDINGS = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("pageup,ctrl+u", "page(-1)", show=False),
        Binding("pagedown,ctrl+d", "page(1)", show=False),
        Binding("home,g", "end(-1)", show=False),
        Binding("end,G", "end(1)", show=False),
        key("enter", "choose", "open", "Open what is under the cursor", show=False),
    ]

    @dataclass
    class Moved(Message):
        list: "LineList[Any]"

        @property
        def control(self) -> "LineList[Any]":
            return self.list

    @dataclass
    class Chosen(Message):
        list: "LineList[Any]"

        @property
        def control(self) -> "LineList[Any]":
            return self.list

    def __init__(
        self,
        draw: Callable[[T, int], Line],
        header: Callable[[int], Line] | None = None,
        empty: str = "",
        id: str | None = None,
        classes: str | None = None,
    ) -> None:
        super().__init__(id=id, classes=classes)
        self.draw, self.header, self.empty = draw, header, empty
        self.items: Sequence[T] = ()
        self.cursor = 0
        self.range_start: int | None = None
        self._linked: set[int] = set()

    @property
    def current(self) -> T | None:
        return self.items[self.cursor] if self.items else None

    @property
    def selection(self) -> range:
        start = self.cursor if self.range_start is None else self.range_start
        return range(min(start, self.cursor), min(max(start, self.cursor) + 1, len(self.items)))

    def show(self, items: Sequence[T], cursor: int | None = None) -> None:
        if bool(items) != bool(self.items):
            self.call_after_refresh(self.refresh_bindings)
        self.items = items
        self.virtual_size = Size(1, len(items) + bool(self.header))
        self.go_to(self.cursor if cursor is None else cursor)
        self.refresh()
        self.call_after_refresh(self._reveal)

    def go_to(self, index: int, centre: bool = False) -> None:
        first, last = sorted((self.cursor, cursor := max(0, min(index, len(self.items) - 1))))
        self.cursor = cursor
        self._reveal(centre)
        if last - first < self._height:
            self.refresh_lines(first + bool(self.header), last - first + 1)
        else:
            self.refresh()
        self.post_message(self.Moved(self))

    def link(self, indexes: Iterable[int]) -> None:
        """Mark these as the counterpart of something elsewhere."""
        if (linked := set(indexes)) != self._linked:
            self._linked = linked
            self.refresh()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.items) or action != "choose"

    def action_move(self, step: int) -> None:
        self.go_to(self.cursor + step)

    def action_page(self, step: int) -> None:
        self.go_to(self.cursor + step * self._height)

    def action_end(self, step: int) -> None:
        self.go_to(step * len(self.items))

    def action_choose(self) -> None:
        if self.items:
            self.post_message(self.Chosen(self))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and offset.y >= bool(self.header):
            index = self.scroll_offset.y + offset.y - bool(self.header)
            if index < len(self.items):
                self.go_to(index)
                if event.chain > 1:
                    self.action_choose()

    def on_resize(self) -> None:
        self._reveal()

    def render_line(self, y: int) -> Strip:
        width = self.scrollable_content_region.width
        if not self.items:
            advice = [[], *wrapped([(self.empty, "muted")], width - 2)]
            return strip_of(self, [(" ", ""), *advice[y]] if y < len(advice) else (), width)
        if self.header and y == 0:
            return strip_of(self, [(" ", ""), *self.header(width - 2)], width)
        index = self.scroll_offset.y + y - bool(self.header)
        if index >= len(self.items):
            return strip_of(self, (), width)
        mark, under = (" ", ""), ""
        if index in self.selection and (self.has_focus or index not in self._linked):
            mark, under = (("▌", "accent"), "on cursor") if self.has_focus else (("▏", "muted"), "on resting")
        elif index in self._linked:
            mark, under = ("▸", "warn"), "on linked"
        return strip_of(self, [mark, *self.draw(self.items[index], width - 2)], width, under)

    @property
    def _height(self) -> int:
        return max(1, self.scrollable_content_region.height - bool(self.header))

    def _reveal(self, centre: bool = False) -> None:
        top, height = self.scroll_offset.y, self._height
        if not top <= self.cursor < top + height:
            top = self.cursor - height // 2 if centre else min(self.cursor, max(top, self.cursor - height + 1))
            self.scroll_to(y=max(0, top), animate=False, immediate=True, force=True)

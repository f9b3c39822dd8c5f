"""Text that grows at its end. The view follows that end, unless the user has scrolled away from it."""

from collections.abc import Mapping

from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from tui.app.spans import Line, strip_of
from tui.app.widgets.lines import Draw


class Feed(ScrollView, can_focus=True):
    DEFAULT_CSS = "Feed { scrollbar-gutter: stable; }"

    def __init__(self, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self._blocks: Mapping[object, Draw] = {}
        self._drawn: dict[object, list[Line]] = {}
        self._lines: list[Line] = []
        self._width = 0

    def show(self, blocks: Mapping[object, Draw], to_end: bool = False) -> None:
        """A block is laid out again only when its key changes."""
        follows = to_end or self.scroll_offset.y >= len(self._lines) - self.scrollable_content_region.height - 1
        self._blocks = blocks
        self._lay_out(follows)

    def on_resize(self) -> None:
        self._lay_out(follows=True)

    def render_line(self, y: int) -> Strip:
        index = self.scroll_offset.y + y
        return strip_of(self, [(" ", ""), *self._lines[index]] if index < len(self._lines) else (), self._width)

    def _lay_out(self, follows: bool) -> None:
        width = self.scrollable_content_region.width
        known = self._drawn if width == self._width else {}
        self._width = width
        self._drawn = {key: known.get(key) or list(draw(width - 2)) for key, draw in self._blocks.items() if width}
        self._lines = [line for lines in self._drawn.values() for line in lines]
        self.virtual_size = Size(1, len(self._lines))
        if follows:
            self.scroll_to(y=self.max_scroll_y, animate=False, immediate=True, force=True)
        self.refresh()

"""A few lines of text that are drawn for the width at hand: headings, bars and notices."""

from collections.abc import Callable, Iterable

from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from tui.app.spans import Line, strip_of, wrapped

Draw = Callable[[int], Iterable[Line]]


class Lines(Widget):
    def __init__(self, draw: Draw = lambda width: (), id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._draw = draw
        self._drawn: dict[int, list[Line]] = {}

    def show(self, draw: Draw) -> None:
        self._draw, self._drawn = draw, {}
        width, height = self.content_size
        self.refresh(layout=len(self._lines(width or 80)) != height)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def render_line(self, y: int) -> Strip:
        width = self.content_size.width
        lines = self._lines(width)
        return strip_of(self, lines[y] if y < len(lines) else (), width)

    def _lines(self, width: int) -> list[Line]:
        if width not in self._drawn:
            self._drawn = {width: list(self._draw(width))}
        return self._drawn[width]


def paragraphs(*lines: Line) -> Draw:
    return lambda width: (part for line in lines for part in wrapped(line, width))


def notices(texts: Iterable[str]) -> Draw:
    lines = [[("! ", "bold warn"), (text, "warn")] for text in texts]
    return lambda width: (part for line in lines for part in wrapped(line, width, [("  ", "")]))

"""A line as (text, ink) pairs. Everything is drawn from these, so no text is ever read as markup or obeyed."""

import re
from collections.abc import Iterator, Sequence

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.segment import Segment
from textual.strip import Strip
from textual.widget import Widget

from tui.app.theme import ink
from tui.display import printable

Span = tuple[str, str]
Line = Sequence[Span]
WRAPPED_AT_ONCE = 4_000
# Chinese and Japanese break after any character, but not before closing punctuation.
_WORD = re.compile(r"(?:[^ \u2e80-\ua4cf\uff00-\uffef]+|[^ ])[，。、；：！？）」』”]* *| +")


def clean(text: str) -> str:
    return printable(text).expandtabs(4).replace("\n", " ")


def fit(text: str, width: int, right: bool = False) -> str:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
    text = clean(text[: max(width, 0) * 4 + 4])
    spare = width - cell_len(text)
    if spare < 0:
        return set_cell_size(text, width - 1) + "…" if width > 0 else ""
    return " " * spare + text if right else text + " " * spare


def width_of(line: Line) -> int:
    return sum(cell_len(clean(text)) for text, _ in line)


def apart(left: Line, right: Line, width: int) -> list[Span]:
    """`left` and `right` at either end. The last span on the left gives way."""
    room = width - width_of(right) - width_of(left[:-1]) - 2
    return [*left[:-1], (fit(left[-1][0], room) + "  ", left[-1][1]), *right]


def wrapped(line: Line, width: int, hang: Line = ()) -> Iterator[Line]:
    """Broken between words. Lines after the first start with `hang`."""
    spans = [(clean(text), style) for text, style in line]
    whole = "".join(text for text, _ in spans)
    if len(whole) * 2 <= width or (len(whole) <= width and whole.isascii()):
        yield spans
        return
    width, start = max(width - width_of(hang), 8), 0
    while start < len(whole):
        piece = whole[start : start + WRAPPED_AT_ONCE]
        ends = list(_breaks(piece, width))
        ends += [len(piece)] if start + len(piece) == len(whole) or not ends else []
        for low, high in zip([0, *ends], ends, strict=False):
            yield [*(hang if start + low else ()), *_between(spans, start + low, start + high)]
        start += ends[-1]


def _breaks(text: str, width: int) -> Iterator[int]:
    used = 0
    for found in _WORD.finditer(text):
        start, word = found.start(), found[0].rstrip(" ")
        size = cell_len(word)
        if used and used + size > width:
            yield start
            used = 0
        for part in chop_cells(word, width)[:-1] if size > width else ():
            yield (start := start + len(part))
        used += cell_len(text[start : found.end()])


def _between(spans: Line, low: int, high: int) -> Iterator[Span]:
    position = 0
    for text, style in spans:
        if position < high and position + len(text) > low:
            yield text[max(low - position, 0) : high - position], style
        position += len(text)


def strip_of(widget: Widget, line: Line, width: int, under: str = "") -> Strip:
    """`under` is an ink that goes beneath the whole line, such as "on cursor"."""
    dark = widget.app.current_theme.dark
    base = widget.visual_style.rich_style + ink(under, dark)
    segments = [Segment(clean(text), base + ink(style, dark)) for text, style in line]
    return Strip(segments).adjust_cell_length(width, base)

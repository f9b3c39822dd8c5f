"""The size of the context over a session, with its compactions."""

from collections.abc import Iterator

from ninefold.conversation.history import Conversation
from ninefold.tokens.meter import Limits
from tui.app.spans import Line, Span, fit
from tui.display import rounded

_EIGHTHS = " ▁▂▃▄▅▆▇█"
MARGIN = 6


def chart(conversation: Conversation, limits: Limits, height: int, width: int) -> Iterator[Line]:
    """Each column is a stretch of messages, as high as the last usage recorded in it."""
    rows, columns = conversation.rows, max(width - MARGIN, 1)
    cuts = {min(event.at * columns // len(rows), columns - 1) for event in conversation.compactions}
    sizes, size = [], 0
    for column in range(columns):
        stretch = rows[column * len(rows) // columns : (column + 1) * len(rows) // columns]
        recorded = (row.reply.input for row in reversed(stretch) if row.reply and row.reply.input)
        size = next(recorded, 0 if column in cuts else size)
        sizes.append(size)
    if not any(sizes):
        yield [("This session has no recorded usage to chart.", "muted")]
        return
    top = max(*sizes, min(limits.compact_at, max(sizes) * 2))
    limit = round(limits.compact_at / top * height) - 1
    for level in reversed(range(height)):
        line: list[Span] = [(fit(rounded(top) if level == height - 1 else "", MARGIN - 1, right=True) + "│", "muted")]
        for size in sizes:
            glyph = _EIGHTHS[max(0, min(8, round((size / top * height - level) * 8)))]
            line.append(("╌", "bad") if glyph == " " and level == limit else (glyph, "results"))
        yield line
    axis = [("▲", "summary") if column in cuts else ("─", "faint") for column in range(columns)]
    yield [(fit("0", MARGIN - 1, right=True) + "└", "muted"), *axis]
    key = "▲ compaction  " * bool(cuts) + "╌ auto-compact line" * (limit < height)
    last = f"#{len(rows)}"
    yield [(" " * MARGIN + "#1" + key.center(columns - 2 - len(last)) + last, "muted")]

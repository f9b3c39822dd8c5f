"""Compares a summary with the history that it replaces."""

from collections.abc import Sequence

from ninefold.check.finding import Finding
from ninefold.compaction.choices import Pin
from ninefold.conversation.rows import Row, Todo
from ninefold.text import one_line, quote, squeeze


class Checker:
    """Reads the history once, so that checking a text is quick enough to follow typing."""

    def __init__(
        self, history: Sequence[Row], pins: Sequence[Pin] = (), todos: Sequence[Todo] = (), project: str = ""
    ) -> None:
        self._words = [row for row in history if row.said]

    def check(self, summary: str, beside: str = "") -> list[Finding]:
        """Most important first. `beside` is the rest of the new context: what it holds is not lost."""
        text = squeeze(summary + beside)
        return [
            Finding("instruction", one_line(row.said), row.number, 6, f"#{row.number}\n{quote(row.said)}")
            for row in self._words
            if squeeze(row.said) not in text
        ]

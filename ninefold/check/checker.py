"""Compares a summary with the history that it replaces."""

from collections.abc import Sequence

from ninefold.check.finding import Finding
from ninefold.check.inventions import Inventions
from ninefold.check.losses import Losses, owed
from ninefold.compaction.choices import Pin
from ninefold.conversation.rows import Row, Todo
from ninefold.summary.facts.words import persons_words

# Words put in the person's mouth come first, because an agent acts on them.
_RANKS = (
    "made-up-message",
    "pin",
    "rule",
    "question",
    "error",
    "todo",
    "instruction",
    "file",
    "made-up-path",
    "made-up-quote",
)


class Checker:
    """Reads the history once, so that checking a text is quick enough to follow typing."""

    def __init__(
        self,
        history: Sequence[Row],
        pins: Sequence[Pin] = (),
        todos: Sequence[Todo] = (),
        project: str = "",
        kept: Sequence[Row] = (),
        dropped: Sequence[Row] = (),
    ) -> None:
        """`kept` are the turns that follow the summary whole. They may answer a question or fix an error.

        What comes from a `dropped` row is neither owed nor made up, so no finding repeats it.
        """
        words = persons_words(history)
        self._losses = Losses(list(owed(history, kept, words, pins, todos, project)))
        self._inventions = Inventions([*history, *kept], words + persons_words(kept), pins, todos, dropped)

    def check(self, summary: str, beside: str = "") -> list[Finding]:
        """Most important first. `beside` is the rest of the new context: what it holds is not lost."""
        lost = list(self._losses.find(summary, beside))
        # A message that is one rule is reported once.
        rules = {(item.number, item.text.partition(": ")[2]) for item in lost if item.kind == "rule"}
        lost = [i for i in lost if i.kind != "instruction" or (i.number, i.text.partition(": ")[2]) not in rules]
        found = {finding.key: finding for finding in [*lost, *self._inventions.find(summary)]}
        return sorted(found.values(), key=lambda finding: _RANKS.index(finding.kind))

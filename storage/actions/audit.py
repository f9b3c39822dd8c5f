"""Checks compactions that have already happened."""

from bisect import bisect_right
from collections.abc import Sequence
from operator import attrgetter

from msgspec.structs import replace

from ninefold.check.checker import Checker
from ninefold.check.finding import Finding
from ninefold.compaction.surroundings import Surroundings, open_todos
from ninefold.conversation import markup
from ninefold.conversation.history import Compaction, Conversation
from ninefold.conversation.rows import Act, Kind, Row
from ninefold.conversation.secrets import without_secrets
from ninefold.summary.facts.earlier import earlier_summary, starts_midway
from ninefold.summary.facts.files import changed_files
from storage.actions.choose import choices_in
from storage.session import Session
from storage.workspace import Workspace

REACH = 100  # Messages, and as many edits, from before its own round that any compaction but the latest answers for.
_NUMBER = attrgetter("number")


def findings_of(workspace: Workspace, session: Session, conversation: Conversation, event: Compaction) -> list[Finding]:
    return Audit(workspace, session, conversation).findings(event)


class Audit:
    """Reads the history once, so that the time for all compactions grows with the session and no faster."""

    def __init__(self, workspace: Workspace, session: Session, conversation: Conversation) -> None:
        self._project, self._choices = conversation.project, choices_in(workspace, session)
        self._history = self._choices.applied(conversation.history())
        self._dropped = [row for row in conversation.rows if row.id in self._choices.dropped]
        self._words = [row for row in self._history if row.said or row.kind is Kind.PROMPT]
        self._edits = [row for row in self._history if row.tool and changed_files([row])]
        self._todos = [row for row in self._history if row.tool and row.tool.act in (Act.SET_TODOS, Act.UPDATE_TODOS)]
        self._summaries = [row for row in conversation.rows if row.kind is Kind.SUMMARY]
        self._latest = next((event for event in reversed(conversation.compactions) if event.native), None)

    def findings(self, event: Compaction) -> list[Finding]:
        if event.trigger == "rollback":
            return []
        choices = self._choices
        history = self._as_the_agent_had_it(event) if event.native else self._as_we_had_it(event)
        # What the user dropped since is neither lost nor made up.
        after = choices.applied(event.after, history + self._dropped)
        kept = [row for row in after if row.said and row.number > event.at]  # Typed with the command that compacted.
        todos = open_todos(_between(self._todos, 0, event.at), Surroundings())
        if not event.native:  # As in the review of its draft, a turn that was kept whole owes nothing to the summary.
            copies = {(row.id, row.said) for row in after if row.kind is not Kind.SUMMARY}
            kept = [row for row in history if (row.id, row.said) in copies] + kept
            history = [row for row in history if (row.id, row.said) not in copies]
            todos = [] if kept else todos
        pins = [pin for pin in choices.pins if not pin.row or 0 < pin.number <= event.at]
        checker = Checker(without_secrets(history), pins, todos, self._project, without_secrets(kept), self._dropped)
        summary = next((markup.unwrapped(row.text) for row in reversed(after) if row.kind is Kind.SUMMARY), "")
        beside = "\n".join(f"{row.said}\n{row.input}" for row in after if row.kind is not Kind.SUMMARY)
        return [finding for finding in checker.check(summary, beside) if finding.key not in choices.dismissed]

    def _as_we_had_it(self, event: Compaction) -> list[Row]:
        """The raw history, behind the first summary if that is all that is left of what came before the file."""
        first = self._choices.applied(_between(self._summaries, 0, event.at)[:1])
        history = _between(self._history, 0, event.at)
        return first + history if starts_midway(history) and not earlier_summary(history) else history

    def _as_the_agent_had_it(self, event: Compaction) -> list[Row]:
        """Its previous summary stands in for the rounds before, which still owe the person's words and the edits."""
        # A gap in the file can cut the context off from that summary.
        candidates = [*_between(self._summaries, 0, event.at)[-1:], *event.before]
        previous = next((row for row in reversed(candidates) if row.kind is Kind.SUMMARY), None)
        if previous is None or (event.summary and not previous.text):  # An encrypted one is no source for a quote.
            return _between(self._history, 0, event.at)
        start = previous.number
        words, edits = _between(self._words, 0, start), _between(self._edits, 0, start)
        kind = Kind.NOTE
        if event is not self._latest:
            # What it quotes from further back than that was typed, for all that can be told here.
            kind = Kind.PROMPT if len(words) > REACH else kind
            words, edits = words[-REACH:], edits[-REACH:]
        # The opening shows whether the file starts in mid-conversation.
        first = next((row.number for row in self._history if row.reply and row.reply.input), 0)
        opening = _between(self._history, 0, min(first, start))
        numbers = [row.number for row in event.before if row.number <= start]
        seen = [row for number in numbers for row in _between(self._history, number - 1, number)]
        older = {row.number: row for row in [*opening, *words, *edits, *seen]}
        stand_in = replace(previous, kind=kind)
        return [*sorted(older.values(), key=_NUMBER), stand_in, *_between(self._history, start, event.at)]


def _between(rows: Sequence[Row], after: int, last: int) -> list[Row]:
    return list(rows[bisect_right(rows, after, key=_NUMBER) : bisect_right(rows, last, key=_NUMBER)])

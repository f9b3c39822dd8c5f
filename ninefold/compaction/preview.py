"""A draft beside the context that it would replace: its rows, its size and its findings."""

from dataclasses import dataclass
from functools import cached_property

from ninefold.check.checker import Checker
from ninefold.check.finding import Finding
from ninefold.compaction.assemble import joined, kept_rows, summary_text
from ninefold.compaction.attachments import attachment_texts
from ninefold.compaction.choices import Choices
from ninefold.compaction.compact import kept_turns, summarised_history, whole_history
from ninefold.compaction.draft import Draft
from ninefold.compaction.surroundings import Surroundings, open_todos
from ninefold.conversation.history import Conversation
from ninefold.conversation.rows import Row
from ninefold.text import squeeze
from ninefold.tokens.counter import counter_for
from ninefold.tokens.meter import Meter, estimate


@dataclass
class Preview:
    """It follows edits to the draft's sections and attachments. New fates need a new preview."""

    draft: Draft
    conversation: Conversation
    choices: Choices
    surroundings: Surroundings
    before: Meter

    @property
    def rows(self) -> list[Row]:
        return joined(self.draft, self._kept)

    @property
    def after(self) -> Meter:
        return estimate(self.rows, counter_for(self.conversation.model), self.before.overhead)

    @property
    def notices(self) -> list[str]:
        if self.after.history < self.before.history:
            return self.draft.notices
        return [*self.draft.notices, "This draft is not smaller than the context that it replaces."]

    @property
    def findings(self) -> list[Finding]:
        draft = self.draft
        summary = summary_text(draft)
        flat = squeeze(summary) if draft.cuts else ""
        cuts = [cut for cut in draft.cuts if not cut.restore or squeeze(cut.restore) not in flat]
        reported = {cut.number for cut in cuts if cut.kind == "shortened"}
        beside = "\n".join([draft.bridge, *attachment_texts(draft.attachments), self._kept_text])
        found = self._checker.check(summary, beside) if draft.sections else []
        found = [item for item in found if item.kind != "instruction" or item.number not in reported]
        return [item for item in found + cuts if item.key not in self.choices.dismissed]

    @cached_property
    def _kept(self) -> list[Row]:
        return kept_rows(self.draft, self.conversation)

    @cached_property
    def _kept_text(self) -> str:
        return "\n".join(f"{row.said}\n{row.input}" for row in self._kept)

    @cached_property
    def _checker(self) -> Checker:
        conversation, choices = self.conversation, self.choices
        history = summarised_history(self.draft, conversation, choices)
        everything = whole_history(self.draft, conversation, choices, history)
        if self.draft.options.template == "repair":
            history = [row for row in history if row.id not in self.draft.fates]
        todos = [] if self._kept else open_todos(everything, self.surroundings)
        dropped = [row for row in conversation.rows if row.id in choices.dropped]
        return Checker(history, choices.pins, todos, conversation.project, kept_turns(everything, history), dropped)

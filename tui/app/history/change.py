"""One past compaction or operation, with the same diff and check as a draft."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

from msgspec.structs import replace
from textual.app import ComposeResult

from ninefold.check.finding import Finding
from ninefold.compaction.draft import Fate
from ninefold.conversation.history import Compaction, Conversation
from ninefold.conversation.messages import to_messages
from ninefold.conversation.rows import Kind
from ninefold.tokens.counter import counter_for
from ninefold.tokens.meter import Meter, estimate, measure
from storage.actions.audit import findings_of
from storage.actions.dismiss import dismiss
from storage.actions.line import Event, around
from storage.actions.repair import start_repair
from storage.actions.review import Review
from storage.session import Session
from storage.store.restorations import given_back
from storage.workspace import Workspace
from tui.app.history.undoing import UndoingPage
from tui.app.review.diff import Diff
from tui.app.review.findings import FindingList, Findings
from tui.app.session.heading import banner
from tui.app.widgets import highlight
from tui.app.widgets.budget import comparison
from tui.app.widgets.key_bar import KeyBar
from tui.app.widgets.line_list import LineList
from tui.app.widgets.lines import Draw, Lines
from tui.app.widgets.message_list import Marks
from tui.app.widgets.tabs import TAB_KEYS, TabRow
from tui.app.widgets.text_view import TextView

NOT_GUARDED = "No hook gave anything back after this compaction. `ninefold hooks install` sets that up."


@dataclass(frozen=True)
class Change:
    conversation: Conversation
    compaction: Compaction
    before: Meter
    after: Meter
    findings: list[Finding]
    given_back: str

    def bars(self, session: Session) -> Draw:
        messages = len(to_messages(self.compaction.before)), len(to_messages(self.compaction.after))
        return partial(comparison, self.before, self.after, messages, session.limits)

    def fates(self) -> dict[str, Fate]:
        after = {row.id: row for row in self.compaction.after}
        summarised = any(row.kind is Kind.SUMMARY for row in self.compaction.after)
        fates = {}
        for row in self.compaction.before:
            if kept := after.get(row.id):
                fates[row.id] = Fate.SHORTENED if len(kept.whole) < len(row.whole) else Fate.KEPT
            else:
                fates[row.id] = Fate.SUMMARISED if summarised else Fate.DROPPED
        return fates


def examine(workspace: Workspace, session: Session, event: Event) -> Change:
    conversation, compaction = around(workspace, session, event)
    earlier = list(takewhile(lambda other: other is not compaction, conversation.compactions))
    rows = conversation.rows[: compaction.at]
    before = measure(replace(conversation, rows=rows, context=compaction.before, compactions=earlier))
    after = estimate(compaction.after, counter_for(conversation.model), before.overhead)
    findings = findings_of(workspace, session, conversation, compaction)
    return Change(
        conversation, compaction, before, after, findings, given_back(workspace.store, session.line, compaction)
    )


class ChangeScreen(UndoingPage):
    HELP = (
        "The context on either side of this event. **Check** lists what its summary lost or made up; putting something "
        "back starts a repair, which keeps the turns made since."
    )
    CSS_PATH = "../review/screen.tcss"
    AUTO_FOCUS = "MessageList"
    BINDINGS = [*TAB_KEYS]

    def __init__(self, session: Session, log: Sequence[Event], event: Event, change: Change) -> None:
        super().__init__(session, log)
        self._event, self.change = event, change
        self.diff, self.findings = Diff(), Findings()
        returned = TextView(partial(highlight.prose, change.given_back or NOT_GUARDED), classes="pane")
        self.tabs = TabRow(
            {"Diff": self.diff, "Check": self.findings} | ({"Given back": returned} if event.operation is None else {})
        )

    @property
    def event(self) -> Event:
        return self._event

    def compose(self) -> ComposeResult:
        place = f"Compaction {self.event.number}" if self.event.number else self.event.kind.capitalize()
        yield Lines(partial(banner, self.session, place=place), classes="banner")
        yield from (Lines(self.change.bars(self.session)), self.tabs, *self.tabs.panes, KeyBar())

    def on_mount(self) -> None:
        change = self.change
        conversation, compaction = change.conversation, change.compaction
        marks = Marks(self.session.format.speaker, conversation.project, change.before.rows, fate=change.fates().get)
        self.diff.show(conversation.rows, compaction.before, compaction.after, marks, change.after.rows)
        self._show_findings()

    def _show_findings(self) -> None:
        self.findings.show(self.change.findings, self.change.conversation.rows)
        self.tabs.count(1, len(self.change.findings))

    def action_tab(self, index: int) -> None:
        self.tabs.switch(index)

    def on_line_list_chosen(self, event: LineList.Chosen) -> None:
        if (finding := self.findings.list.current) and finding.number:
            self.tabs.switch(0)
            self.call_after_refresh(self.diff.reveal, finding.number)

    def on_finding_list_put_back(self, event: FindingList.PutBack) -> None:
        finding, number = event.finding, self.event.number
        if not (finding.restore and number):
            return self.shell.tell("There is nothing to put back for this one. Repair the summary (r) to edit it.")

        def work() -> Review:
            review = start_repair(self.workspace, self.session, number)
            if any(other.key == finding.key for other in review.preview.findings):
                review.put_back(finding)
            return review

        return self.job(work, self.open_review, label="Drafting", writes=True)

    def on_finding_list_dismissed(self, event: FindingList.Dismissed) -> None:
        self.change.findings[:] = [other for other in self.change.findings if other != event.finding]
        self._show_findings()
        self.job(partial(dismiss, self.workspace, self.session, event.finding), writes=True)

"""What a summary lost or made up, with each finding's source beneath."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message

from ninefold.check.finding import Finding
from ninefold.conversation.rows import Row
from tui.app.keys import key
from tui.app.spans import Line, fit, wrapped
from tui.app.widgets.detail import detail
from tui.app.widgets.line_list import LineList
from tui.app.widgets.text_view import TextView

NONE = "Nothing lost or made up was found among your words, rules, pins, files, open errors, to-dos and questions."


def finding_line(finding: Finding, width: int) -> Line:
    kind = finding.kind
    name = kind.replace("-", " ") if kind.startswith("made-up") or kind in ("shortened", "image") else f"lost {kind}"
    return [
        (fit(name, 17), "bold bad" if kind.startswith("made-up") else "bold warn"),
        (fit(f"#{finding.number}" if finding.number else "", 7), "muted"),
        (fit(finding.text, width - 24), ""),
    ]


class FindingList(LineList[Finding]):
    BINDINGS = [
        key("enter", "choose", "source", "Go to the message that this finding comes from"),
        key("b", "put_back", "put back", "Put the lost thing back in its section"),
        key("x", "dismiss_finding", "dismiss", "Stop showing this finding"),
    ]

    @dataclass
    class PutBack(Message):
        finding: Finding

    @dataclass
    class Dismissed(Message):
        finding: Finding

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.items)

    def action_put_back(self) -> None:
        self.post_message(self.PutBack(self.items[self.cursor]))

    def action_dismiss_finding(self) -> None:
        self.post_message(self.Dismissed(self.items[self.cursor]))


class Findings(Vertical):
    def __init__(self) -> None:
        super().__init__()
        self.list = FindingList(finding_line, empty="Checking…", classes="pane")
        self.source = TextView(classes="pane")
        self.list.border_title = "Findings, most important first"
        self._history: Sequence[Row] = ()

    def compose(self) -> ComposeResult:
        yield self.list
        yield self.source

    def show(self, findings: list[Finding], history: Sequence[Row]) -> None:
        self._history, self.list.empty = history, NONE
        self.source.display = bool(findings)
        self.list.show(findings)

    def on_line_list_moved(self) -> None:
        if finding := self.list.current:
            self.source.border_title = Content(f"Source: #{finding.number}" if finding.number else "No source")
            self.source.show(lambda width: self._described(finding, width))

    def _described(self, finding: Finding, width: int) -> Iterator[Line]:
        if 0 < finding.number <= len(self._history):
            yield from detail(self._history[finding.number - 1], width)
        else:
            yield from wrapped([(finding.text, "")], width)

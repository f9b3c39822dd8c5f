"""The message list beside the detail pane, with find."""

from bisect import bisect_left
from functools import partial
from typing import cast

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.message import Message

from ninefold.conversation.rows import Row
from ninefold.tokens.weight import file_use
from tui.app.keys import key
from tui.app.page import Page
from tui.app.session.find import Finder
from tui.app.spans import clean
from tui.app.widgets.detail import detail
from tui.app.widgets.line_list import LineList
from tui.app.widgets.lines import paragraphs
from tui.app.widgets.message_list import MessageList
from tui.app.widgets.text_view import TextView
from tui.display import moment
from tui.labels import who


class Browser(Container):
    BINDINGS = [
        key("slash", "find", "find", "Find text in all of this session's history, or go to #N"),
        key("n", "next_match", "next", "Go to the next match", show=False),
        key("N", "previous_match", "previous", "Go to the previous match", show=False),
        key("right_square_bracket", "next_compaction", "later", "Go to the next compaction", show=False),
        key("left_square_bracket", "previous_compaction", "earlier", "Go to the previous compaction", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.messages = MessageList(classes="pane", empty="Reading the session…")
        self.reader = TextView(classes="pane")
        self._finder = Finder([])
        self._query = ""
        self._matches: list[int] = []
        self._shown: tuple[object, str] = (None, "")
        self._by_path: dict[str, list[Row]] = {}

    def compose(self) -> ComposeResult:
        with Container(id="panes"):
            yield self.messages
            yield self.reader

    def show(self, items: list[Row | str], context: list[Row], cursor: int) -> None:
        self._finder, self._by_path = Finder(items), {}
        for row in context:
            for path in row.tool.paths[:1] if row.tool else ():
                self._by_path.setdefault(path, []).append(row)
        self.messages.show(items, cursor)
        if self._query:
            self._find(self._query, jump=False)

    def on_line_list_moved(self) -> None:
        self.describe()

    def describe(self) -> None:
        item, marks = self.messages.current, self.messages.marks
        item = marks.worded(item) if isinstance(item, Row) else item
        if (item, self._query) != self._shown:
            self._shown = (item, self._query)
            advice = paragraphs([("The context was replaced here. History (h) shows what was lost.", "muted")])
            self.reader.show(
                partial(detail, item) if isinstance(item, Row) else advice if item else paragraphs(), self._query
            )
        title, facts = "", []
        if isinstance(item, Row):
            title = f"#{item.number} {who(item, marks.speaker)}"
            title += f" · ~{marks.weights[item.id]:,} tokens" if item.id in marks.weights else ""
            title += (
                " · no longer in context" if marks.in_context is not None and item.id not in marks.in_context else ""
            )
            touches = self._by_path.get(item.tool.paths[0], []) if item.tool and item.tool.paths else []
            facts = [f"this file: {file_use(touches, dict(marks.wasted))}" if len(touches) > 1 else moment(item.time)]
        self.reader.border_title, self.reader.border_subtitle = Content(clean(title)), Content("".join(facts))

    def on_line_list_chosen(self, event: LineList.Chosen) -> None:
        from tui.app.dialogs.message import viewer_of

        if row := self.messages.row:
            event.stop()
            self.app.push_screen(viewer_of(row, self.messages.marks))

    def action_find(self) -> None:
        from tui.app.dialogs.ask import Field

        if not self.query(Field):
            self.mount(Field(placeholder="Find text, or #N. Enter keeps the matches for n and N."))
        self.query_one(Field).focus()

    def end_find(self) -> bool:
        """Whether there was one."""
        finding = bool(self._query or self.query("Field"))
        self.query("Field").remove()
        self.messages.focus()
        self._found("", [])
        return finding

    def on_input_changed(self, event: Message) -> None:
        self._find(str(getattr(event, "value", "")), jump=True)

    def _find(self, query: str, jump: bool) -> None:
        found = partial(self._found, query, jump=jump)
        cast(Page, self.screen).job(partial(self._finder.matches, query), found, label="Finding" * jump, group="find")

    def on_input_submitted(self) -> None:
        self.query("Field").remove()
        self.messages.focus()

    def _found(self, query: str, matches: list[int], jump: bool = False) -> None:
        self._query, self._matches = query, matches
        self.messages.link(matches)
        self.messages.border_subtitle = Content("no matches" if query and not matches else "")
        if jump:  # The cursor starts at the end, so the nearest match is usually behind it.
            self._go_to_match(max(0, bisect_left(matches, self.messages.cursor + 1) - 1))

    def action_next_match(self) -> None:
        self._go_to_match(bisect_left(self._matches, self.messages.cursor + 1))

    def action_previous_match(self) -> None:
        self._go_to_match(bisect_left(self._matches, self.messages.cursor) - 1)

    def _go_to_match(self, position: int) -> None:
        if matches := self._matches:
            position %= len(matches)
            self.messages.border_subtitle = Content(f"match {position + 1:,} of {len(matches):,}")
            self.messages.go_to(matches[position], centre=True)

    def action_next_compaction(self) -> None:
        self._go_to_divider(range(self.messages.cursor + 1, len(self.messages.items)))

    def action_previous_compaction(self) -> None:
        self._go_to_divider(range(self.messages.cursor - 1, -1, -1))

    def _go_to_divider(self, indexes: range) -> None:
        messages = self.messages
        messages.go_to(next((i for i in indexes if isinstance(messages.items[i], str)), messages.cursor), centre=True)

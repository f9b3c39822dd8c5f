"""The sections and attachments with their sizes, beside an editor."""

from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.message import Message

from ninefold.compaction.draft import OFFLINE, Attachment, Draft, Section
from tui.app.keys import key
from tui.app.spans import Line, clean, fit
from tui.app.widgets import highlight
from tui.app.widgets.editor import Editor
from tui.app.widgets.line_list import LineList
from tui.app.widgets.text_view import TextView


class PartList(LineList[Section | Attachment]):
    BINDINGS = [
        key("enter", "choose", "edit or switch", "Edit the section, or switch the attachment on or off"),
        Binding("space", "choose", show=False),
    ]


class Sections(Horizontal):
    BINDINGS = [key("ctrl+o", "edit_outside", "$EDITOR", "Edit the text in your own editor")]

    class Typed(Message):
        """The editor's text is no longer the section's."""

    def __init__(self) -> None:
        super().__init__()
        self.parts = PartList(self._line, empty="A trim has no summary to edit.", classes="pane")
        self.editor, self.viewer = Editor(classes="pane"), TextView(classes="pane")
        self.parts.border_title = "Sections"
        self.sizes: list[int] = []
        self.editing = -1  # The number of the section in the editor.
        self.viewer.display = False

    def compose(self) -> ComposeResult:
        yield from (self.parts, self.editor, self.viewer)

    def show(self, draft: Draft) -> None:
        first = not self.parts.items
        self.parts.show([*draft.editable, *draft.attachments], 1 if first else None)
        self.editor.display = bool(draft.editable)
        self.on_line_list_moved()

    def on_line_list_moved(self) -> None:
        part = self.parts.current
        self.viewer.display, self.editor.display = isinstance(part, Attachment), isinstance(part, Section)
        if isinstance(part, Section):
            if self.editing != self.parts.cursor or self.editor.value != part.text:
                self.editing = self.parts.cursor
                self.editor.open(part.text)
                if self.screen.focused is self.editor:
                    self.editor.enter()
            self.editor.border_title = Content(clean(part.title))
            self.editor.border_subtitle = Content(
                clean(part.note or f"written by {part.author}" * (part.author != OFFLINE))
            )
        elif part:
            self.viewer.border_title = Content(clean(f"{part.name} · {part.status or part.kind}"))
            language = part.name.rpartition(".")[2]
            draw = (
                partial(highlight.code, part.text, language)
                if part.kind == "file"
                else partial(highlight.prose, part.text)
            )
            self.viewer.show(draw)

    def on_text_area_changed(self) -> None:
        self.post_message(self.Typed())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.editor.display

    def action_edit_outside(self) -> None:
        self.editor.open_outside()

    def _line(self, part: Section | Attachment, width: int) -> Line:
        index = next(index for index, other in enumerate(self.parts.items) if other is part)
        size = (f"~{self.sizes[index]:,}" if index < len(self.sizes) else "").rjust(8)
        if isinstance(part, Section):
            mark = " ✎" * part.edited + " !" * bool(part.note)
            return [
                (f"{index or ' '} ", "accent"),
                (fit(part.title, width - 10 - len(mark)), ""),
                (mark, "warn"),
                (size, "muted"),
            ]
        status = f" {part.status}" if part.status in ("changed", "gone") else ""
        name = fit(part.name.rpartition("/")[2], width - 12 - len(status))
        box = ("[x] ", "good") if part.enabled else ("[ ] ", "muted")
        return [box, (name, "" if part.enabled else "muted strike"), (status, "warn"), (size, "muted")]

"""Edits the text of one message."""

from textual.app import ComposeResult

from tui.app.dialogs.dialog import Dialog
from tui.app.keys import key
from tui.app.widgets.editor import Editor


class Reword(Dialog[str]):
    """Closing keeps the text, like everywhere else that the user types."""

    BINDINGS = [
        key("escape,ctrl+s", "back", "done", "Keep this text"),
        key("ctrl+o", "edit_outside", "$EDITOR", "Edit the text in your own editor"),
    ]

    def __init__(self, heading: str, text: str) -> None:
        super().__init__(heading, large=True)
        self._text = text
        self.editor = Editor()

    def body(self) -> ComposeResult:
        yield self.editor

    def on_mount(self) -> None:
        self.editor.open(self._text)

    def action_edit_outside(self) -> None:
        self.editor.open_outside()

    def action_back(self) -> None:
        self.dismiss(None if self.editor.value == self._text else self.editor.value)

"""Edits the text of one message."""

from collections.abc import Callable

from textual.app import ComposeResult

from ninefold.conversation.rows import Row
from tui.app.dialogs.dialog import Dialog
from tui.app.keys import key
from tui.app.widgets.editor import SAVE_EVERY, Editor


class Reword(Dialog[str]):
    """`save` is called as the user types. Closing gives the text, if it was touched."""

    BINDINGS = [
        key("escape,ctrl+s", "back", "done", "Keep this text"),
        key("ctrl+o", "edit_outside", "$EDITOR", "Edit the text in your own editor"),
        key("ctrl+r", "original", "original", "Put the message's own text back"),
    ]

    def __init__(self, row: Row, edited: str | None, save: Callable[[str], object]) -> None:
        super().__init__(f"#{row.number}{' output' * bool(row.tool)}", large=True)
        self._original, self._save = row.tool.output if row.tool else row.text, save
        self._text = self._saved = self._original if edited is None else edited
        self._touched = False
        self.editor = Editor()

    def body(self) -> ComposeResult:
        yield self.editor

    def on_mount(self) -> None:
        self.editor.open(self._text)
        self.set_interval(SAVE_EVERY, self._save_changes)

    def on_text_area_changed(self) -> None:
        self._text, self._touched = self.editor.value, True

    def on_unmount(self) -> None:
        self._save_changes()

    def _save_changes(self) -> None:
        if self._text != self._saved:
            self._saved = self._text
            self._save(self._text)

    def action_edit_outside(self) -> None:
        self.editor.open_outside()

    def action_original(self) -> None:
        self.editor.open(self._original, undoable=True)
        self.on_text_area_changed()

    def action_back(self) -> None:
        self.dismiss(self._text if self._touched else None)

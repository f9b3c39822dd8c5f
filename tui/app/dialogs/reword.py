"""Edits the text of one message."""

from collections.abc import Callable

from textual.app import ComposeResult

from tui.app.dialogs.dialog import Dialog
from tui.app.keys import key
from tui.app.widgets.editor import SAVE_EVERY, Editor


class Reword(Dialog[str]):
    """`save` is called as the user types. Closing gives the text, if it was touched."""

    BINDINGS = [
        key("escape,ctrl+s", "back", "done", "Keep this text"),
        key("ctrl+o", "edit_outside", "$EDITOR", "Edit the text in your own editor"),
    ]

    def __init__(self, heading: str, text: str, save: Callable[[str], object]) -> None:
        super().__init__(heading, large=True)
        self._text, self._saved, self._save = text, text, save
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

    def action_back(self) -> None:
        self.dismiss(self._text if self._touched else None)

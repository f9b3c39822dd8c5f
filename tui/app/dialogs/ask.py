"""Dialogs that ask for short answers, or for one of several things."""

from collections.abc import Mapping, Sequence

from textual.app import ComposeResult
from textual.widgets import Input

from tui.app.dialogs.dialog import Dialog
from tui.app.keys import key
from tui.app.spans import clean, fit
from tui.app.widgets.line_list import LineList
from tui.app.widgets.lines import Lines, paragraphs


class Field(Input):
    BINDINGS = [key("enter", "submit", "ok", "Use what you have typed")]

    def __init__(self, value: str = "", placeholder: str = "", id: str | None = None) -> None:
        super().__init__(clean(value), placeholder, id=id, classes="field")
        self.cursor_blink = False


class Ask(Dialog[list[str]]):
    """`fields` maps each question to its present answer. Gives the answers in the same order."""

    def __init__(self, heading: str, fields: Mapping[str, str]) -> None:
        super().__init__(heading)
        self._fields = fields

    def body(self) -> ComposeResult:
        for question, answer in self._fields.items():
            yield Lines(paragraphs([(question, "muted")]))
            yield Field(answer)

    def answers(self) -> list[str]:
        return [field.value.strip() for field in self.query(Field)]

    def on_input_submitted(self) -> None:
        self.dismiss(self.answers())


class Notes(Ask):
    """Gives the notes as they are when it closes, by whichever key."""

    BINDINGS = [key("escape", "back", "done", "Keep these notes")]

    def __init__(self, notes: Sequence[str]) -> None:
        fields = {f"Note {number} (empty it to remove it)": text for number, text in enumerate(notes, 1)}
        super().__init__("Pinned notes", {"A new note, carried word for word by every later compaction": ""} | fields)
        self._whole = {clean(note).strip(): note for note in notes}  # A field shows a note on one line.

    def answers(self) -> list[str]:
        new, *old = (self._whole.get(answer, answer) for answer in super().answers())
        return [note for note in (*old, new) if note]

    def action_back(self) -> None:
        self.dismiss(self.answers())


class Choose(Dialog[int]):
    """Gives the index of the chosen option."""

    def __init__(self, heading: str, options: Sequence[str], text: str = "") -> None:
        super().__init__(heading)
        self._options, self._text = options, text

    def body(self) -> ComposeResult:
        if self._text:
            yield Lines(paragraphs([(self._text, "")], []))
        yield _Options(lambda option, width: [(fit(option, width), "")])

    def on_mount(self) -> None:
        options = self.query_one(_Options)
        options.styles.height = len(self._options)
        options.show(self._options)

    def on_line_list_chosen(self, event: LineList.Chosen) -> None:
        self.dismiss(event.list.cursor)


class _Options(LineList[str]):
    BINDINGS = [key("enter", "choose", "choose", "Take the option under the cursor")]

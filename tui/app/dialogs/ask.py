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

    def on_input_submitted(self) -> None:
        self.dismiss([field.value.strip() for field in self.query(Field)])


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

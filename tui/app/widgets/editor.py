"""An editor for conversation text."""

from textual.widgets import TextArea

from ninefold.errors import NinefoldError
from tui.display import printable
from tui.editor import edited

SAVE_EVERY = 0.3  # Seconds.
LARGEST = 100_000
LONGEST_LINE = 20_000
TOO_LARGE = "This text is too large to edit here. Press Ctrl+O to open it in $EDITOR."


class Editor(TextArea):
    """Control characters show as pictures, and come back as they were in every line that was not touched."""

    def __init__(self, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes, highlight_cursor_line=False)
        self.cursor_blink = False
        self._original = self._shown = ""
        self._lines: dict[str, str] = {}

    @property
    def value(self) -> str:
        text = self.text
        if text == self._shown:
            return self._original
        return "\n".join(self._lines.get(line, line) for line in text.split("\n"))

    def open(self, text: str, undoable: bool = False) -> None:
        lines = text.split("\n")
        self.read_only = len(text) > LARGEST or max(map(len, lines)) > LONGEST_LINE
        shown = [TOO_LARGE] if self.read_only else [printable(line) for line in lines]
        self._original, self._shown = text, "\n".join(shown)
        self._lines = dict(zip(shown, lines, strict=False))
        with self.prevent(TextArea.Changed):
            if undoable and not self.read_only and self.text != TOO_LARGE:
                self.replace(self._shown, (0, 0), self.document.end)
            else:
                self.load_text(self._shown)

    def enter(self, sought: str = "") -> None:
        """Take the focus, with the cursor at `sought`, or else ready to add to the end."""
        self.screen.set_focus(self)
        places = ((row, line.find(sought)) for row, line in enumerate(self.document.lines) if sought and sought in line)
        self.move_cursor(next(places, self.document.end))

    def open_outside(self) -> None:
        """Hand the text to $EDITOR and take it back."""
        from textual.app import SuspendNotSupported

        text, problem = self.value, ""
        try:
            with self.app.suspend():
                try:
                    text = edited(text)
                except NinefoldError as error:  # The terminal has to be taken back first.
                    problem = str(error)
        except SuspendNotSupported:
            problem = "This terminal cannot hand over to an editor. Use `ninefold edit` instead."
        if problem:
            self.notify(printable(problem), severity="error", markup=False)
        elif text != self.value:
            self.open(text, undoable=True)
            self.post_message(TextArea.Changed(self))

"""The frame of a dialog, and the two that only show or confirm."""

from typing import TypeVar

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen

from tui.app.keys import key
from tui.app.spans import clean
from tui.app.widgets.key_bar import KeyBar
from tui.app.widgets.lines import Draw, Lines, paragraphs
from tui.app.widgets.text_view import TextView

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    """Subclasses yield their `body`. Escape gives None."""

    BINDINGS = [key("escape", "back", "close", "Close this window")]

    def __init__(self, heading: str, large: bool = False) -> None:
        super().__init__(classes="-large" if large else None)
        self.heading = heading

    def body(self) -> ComposeResult:
        return ()

    def compose(self) -> ComposeResult:
        with Vertical(classes="box") as box:
            box.border_title = Content(clean(self.heading))
            yield from self.body()
            yield KeyBar()

    def action_back(self) -> None:
        self.dismiss(None)


class Viewer(Dialog[None]):
    def __init__(self, heading: str, draw: Draw) -> None:
        super().__init__(heading, large=True)
        self._draw = draw

    def body(self) -> ComposeResult:
        yield TextView(self._draw)


class Confirm(Dialog[bool]):
    """Each line of `text` is a paragraph."""

    BINDINGS = [key("enter,y", "confirm", "yes", "Go ahead"), key("escape,n", "back", "no", "Leave things as they are")]

    def __init__(self, heading: str, text: str) -> None:
        super().__init__(heading)
        self._text = text

    def body(self) -> ComposeResult:
        yield Lines(paragraphs(*([(line, "")] for line in self._text.split("\n"))))

    def action_confirm(self) -> None:
        self.dismiss(True)

"""Explains the screen in front, and lists what its keys do."""

from collections.abc import Iterator

from tui.app.dialogs.dialog import Viewer
from tui.app.keys import available
from tui.app.page import Page
from tui.app.spans import Line, fit, wrapped
from tui.app.widgets.highlight import prose

MOVING = ("↑ ↓ j k", "Move; g and G go to either end. Tab changes pane, and the mouse works too")


def help_for(page: Page) -> Viewer:
    keys = [
        (" ".join(map(page.app.get_key_display, bindings)), bindings[0].tooltip)
        for bindings in sorted(available(page).values(), key=lambda bindings: not bindings[0].show)
    ]

    def draw(width: int) -> Iterator[Line]:
        for line in prose(page.HELP, width):
            yield [(text.strip("*`") if style else text, style) for text, style in line]
        yield []
        for names, text in [*keys, MOVING, ("^p", "Search all of these by name")]:
            yield from wrapped([(fit(names, 10), "bold accent"), (text, "")], width, [(" " * 10, "")])

    return Viewer("Help", draw)

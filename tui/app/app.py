"""The app itself: which screen is in front, and what all of them can ask for."""

import traceback
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.text import Text
from textual.app import SystemCommand
from textual.screen import Screen

from ninefold.errors import NinefoldError
from storage.workspace import Workspace
from tui.app.keys import available, key
from tui.app.page import Page
from tui.app.theme import THEMES
from tui.app.typing_ahead import OrderlyApp
from tui.display import printable

if TYPE_CHECKING:
    from storage.actions.move import Outcome

SAMPLE = "sample"


class NinefoldApp(OrderlyApp):
    """It opens on `first`, or else on the list of sessions. It returns SAMPLE if the user asks for that."""

    TITLE = "ninefold"
    CSS_PATH = ["app.tcss", "sessions/screen.tcss"]  # Else all of it is parsed again for the first screen.
    ALLOW_SELECT = False
    BINDINGS = [
        key("q,ctrl+q", "quit", "quit", "Quit; drafts are saved", show=False),
        key("ctrl+t", "switch_theme", "theme", "Switch between the dark and the light theme", show=False),
    ]

    def __init__(self, workspace: Workspace, first: Page | None = None) -> None:
        super().__init__()
        self.workspace = workspace
        self.writer = ThreadPoolExecutor(1)
        self.farewell = ""  # Printed once the app has closed, where it can be selected and copied.
        self.animation_level = "none"
        self._first = first
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = workspace.config.theme

    def on_mount(self) -> None:
        page = self._first or _sessions()
        self.push_screen(page)
        if keys := self.workspace.config.keys:
            from tui.app.keymap import check_actions

            self.set_keymap(keys)
            page.call_after_refresh(page.job, partial(check_actions, keys))

    def on_unmount(self) -> None:
        self.writer.submit(self.workspace.store.close)
        self.writer.shutdown()
        self.workspace.store.close()

    @property
    def busy(self) -> bool:
        return any(screen.jobs for screen in self.screen_stack if isinstance(screen, Page))

    def open_session(self, path: Path, number: int | None = None) -> None:
        """With a number, at that message."""
        from tui.app.session.screen import SessionScreen

        self.push_screen(SessionScreen(path, number))

    def open_sample(self) -> None:
        self.exit(SAMPLE)

    def go_back(self) -> None:
        if len(self.screen_stack) > 2:
            self.pop_screen()
        elif self._first:
            self._first = None
            self.switch_screen(_sessions())

    def continue_in(self, outcome: "Outcome") -> None:
        """Return to the screen that shows the session, which is the one with a `continue_in`, and move it on."""
        from tui.app.dialogs.outcome import OutcomeDialog

        self.clear_notifications()
        while len(self.screen_stack) > 2 and not hasattr(self.screen, "continue_in"):
            self.pop_screen()
        getattr(self.screen, "continue_in", self.open_session)(outcome.path)
        self.farewell = f"Resume the session with:\n  {outcome.resume}"
        self.push_screen(OutcomeDialog(outcome))

    def tell(self, text: str, warning: bool = False) -> None:
        self.notify(printable(text), severity="warning" if warning else "information", markup=False)

    def report(self, error: NinefoldError) -> None:
        self.notify(printable(str(error)), severity="error", timeout=12, markup=False)

    def copy(self, text: str) -> None:
        """The terminal does the copying, so this works over SSH and with no clipboard program."""
        self.copy_to_clipboard(printable(text))
        self.farewell = text
        self.tell(f"Copied, and printed again when you quit:\n{text}")

    def action_switch_theme(self) -> None:
        self.theme = "light" if self.current_theme.dark else "dark"

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for first, *_ in available(screen).values():
            title = f"{first.description.capitalize()} ({self.get_key_display(first)})"
            yield SystemCommand(title, first.tooltip, partial(self.simulate_key, first.key))

    def _fatal_error(self) -> None:
        """Textual's own report prints local variables, and so conversation text and keys."""
        error = self._exception
        assert error
        stack = "".join(traceback.format_tb(error.__traceback__))
        self.panic(Text(f"{stack}ninefold: stopped by an unexpected {type(error).__name__}. Your drafts are saved."))


def _sessions() -> Page:
    from tui.app.sessions.screen import SessionsScreen

    return SessionsScreen()

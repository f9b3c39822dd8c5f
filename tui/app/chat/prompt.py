"""Where a message is typed."""

from textual import events
from textual.binding import Binding

from tui.app.keys import key
from tui.app.widgets.editor import Editor


class Prompt(Editor):
    BINDINGS = [
        Binding("enter", "screen.send", "send", tooltip="Send it, or ask again for a reply", id="send"),
        key("ctrl+j,shift+enter", "new_line", "new line", "Start a new line"),
        key("ctrl+o", "edit_outside", "$EDITOR", "Write the message in your own editor", show=False),
        Binding("pageup", "screen.turn_page(-1)", show=False),
        Binding("pagedown", "screen.turn_page(1)", show=False),
    ]

    async def on_key(self, event: events.Key) -> None:
        """Textual runs bindings out of step with typing, which would cut a quickly typed message in two."""
        active = self.screen.active_bindings.get(event.key)
        if active and active.binding.id in ("send", "new_line"):
            event.stop()
            event.prevent_default()
            await self.run_action(active.binding.action)

    def action_new_line(self) -> None:
        self.insert("\n")

    def action_edit_outside(self) -> None:
        self.open_outside()

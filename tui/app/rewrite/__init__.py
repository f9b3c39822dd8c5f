"""Has Claude rewrite a draft: asks about hand edits, shows what would go where, and then shows it arriving."""

from tui.app.rewrite.start import start_rewrite

__all__ = ["start_rewrite"]

"""Hands text to the user's own editor."""

import click

from ninefold.errors import NinefoldError


def edited(text: str) -> str:
    try:
        result = click.edit(text, extension=".md", require_save=False)
    except (click.ClickException, UnicodeDecodeError) as error:
        raise NinefoldError(f"The editor failed: {error}.", "Check $EDITOR; the text is unchanged.") from None
    # Editors add a last newline, and that alone is no edit.
    unchanged = result is None or result.rstrip("\n") == text.replace("\r\n", "\n").rstrip("\n")
    return text if unchanged or result is None else result.rstrip("\n")

"""Something that a summary lost or made up."""

from msgspec import Struct


class Finding(Struct, frozen=True):
    kind: str
    """Lost: instruction, rule, pin, file, error, todo, question. Made up: made-up-quote, made-up-message,
    made-up-path. Cut on purpose to fit: shortened, image."""
    text: str  # One line for the user.
    number: int = 0  # The row that it comes from, if any.
    section: int = 0  # Which of the nine it belongs in.
    restore: str = ""  # The item that puts it back.

    @property
    def key(self) -> str:
        """What a dismissal is remembered by."""
        return f"{self.kind}:{self.text}"

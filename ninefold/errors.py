"""The one family of errors that is meant for people."""


class NinefoldError(Exception):
    """A failure with its cause and a next step, which together make one line."""

    def __init__(self, cause: str, next_step: str) -> None:
        super().__init__(cause, next_step)
        self.cause = cause
        self.next_step = next_step

    def __str__(self) -> str:
        return f"{self.cause} {self.next_step}"

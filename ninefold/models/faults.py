"""The ways in which a call to a model fails, each with what to do about it."""

import re

from ninefold.errors import NinefoldError
from ninefold.text import one_line

_OVERFLOW = re.compile(
    r"(?i)(?<!took )(?<!taking )too long|exceed\w*.{0,40}context|context (?!deadline).{0,40}exceed|maximum context"
    r"|too many.{0,9}tokens"
)
_FIGURE = re.compile(r"\b\d{3,8}\b")


class ModelError(NinefoldError):
    pass


class Cancelled(ModelError):
    def __init__(self) -> None:
        super().__init__("The call was cancelled.", "Start it again when you want to.")


class CutOff(ModelError):
    def __init__(self) -> None:
        super().__init__("The reply was cut off before its end.", "Try again.")


class TooLong(ModelError):
    """`size` and `limit` are in the server's tokens, or zero where it did not say."""

    def __init__(self, message: str = "") -> None:
        super().__init__("The request is too long for the model.", "Choose a model with a larger window.")
        figures = [int(figure) for figure in _FIGURE.findall(re.sub(r"(?<=\d),(?=\d{3})|\+ \d+", "", message))]
        pair = figures[:2] if " > " in message else sorted(figures[:2], reverse=True)
        self.size, self.limit = pair if figures[1:] else (0, 0)


def refused_with(status: int, message: str, model: str, log_in: str) -> ModelError:
    """The error for an HTTP status. `log_in` says how this route gets its credentials."""
    said = one_line(message, 160).rstrip(".")
    if status == 413 or (status != 429 and _OVERFLOW.search(message)):
        return TooLong(message)
    if status == 401:
        return ModelError(f"The key or login was not accepted ({said}).", log_in)
    if status in (402, 403):
        return ModelError(f"The account may not make this call ({said}).", "Check its credit and its permissions.")
    if status == 404:
        return ModelError(f"The server does not know {model} ({said}).", "Name another model, or check the address.")
    if status == 429:
        return ModelError(f"The rate limit was reached ({said}).", "Wait a minute, then try again.")
    if status == 529 or "overloaded" in message.lower():
        return ModelError("The model is overloaded.", "Try again in a moment, or name another model.")
    if status >= 500:
        return ModelError(f"The server failed ({status}: {said}).", "Try again in a moment.")
    return ModelError(f"The request was turned down ({said}).", "Try again, or name another model.")


def stopped_with(stop: str) -> ModelError:
    """The error for a reply that did not end by itself."""
    if stop == "model_context_window_exceeded":
        return TooLong()
    if stop == "refusal":
        return ModelError("The model refused to answer.", "Name another model, or drop the message that it objects to.")
    if stop == "max_tokens":
        return ModelError("The reply stopped at its length limit (max_tokens).", "Try again with a smaller budget.")
    if stop == "tool_use":
        return ModelError("The model made a tool call and not a reply.", "Try again, or name another model.")
    if stop in ("end_turn", "stop_sequence"):
        return ModelError("The model's reply was empty.", "Try again, or name another model.")
    return ModelError(f"The reply stopped early ({one_line(stop, 40)}).", "Try again.")

"""The route through the Anthropic SDK. Importing that takes over a second, so import this module late."""

import warnings
from itertools import count
from threading import Event
from typing import Any

import anthropic
import httpx2

from ninefold.models.faults import Cancelled, CutOff, ModelError, TooLong, refused_with
from ninefold.models.route import Answer, OnText, Request, address, interruptible
from ninefold.text import one_line, well_formed

LONGEST_WAIT = 30  # Seconds. If a server asks for more, the user is better off knowing.
LOG_IN = "Set ANTHROPIC_API_KEY to a working key."


class ApiRoute:
    def __init__(self, client: anthropic.Anthropic | None = None) -> None:
        """By default with the SDK's usual credentials and ANTHROPIC_BASE_URL."""
        try:
            client = client or anthropic.Anthropic()
        except (anthropic.AnthropicError, httpx2.InvalidURL, ValueError) as error:
            cause = f"The API client cannot be set up: {one_line(str(error)).rstrip('.')}."
            raise ModelError(cause, "Check the ANTHROPIC_ variables and your profile.") from None
        # The SDK's own retries would go on sending after a cancel.
        self._retries, self._client = client.max_retries, client.with_options(max_retries=0)

    @property
    def destination(self) -> str:
        return address(str(self._client.base_url))

    def ask(self, request: Request, on_text: OnText, cancel: Event) -> Answer:
        for attempt in count():
            try:
                return interruptible(lambda: self._stream(request, on_text, cancel), cancel)
            except (anthropic.AnthropicError, httpx2.HTTPError) as error:
                explained, delay = self._explained(error, request.model), _delay(error, attempt)
                if attempt >= self._retries or delay > LONGEST_WAIT or isinstance(explained, TooLong):
                    raise explained from error
                interruptible(lambda: cancel.wait(delay), cancel)  # noqa: B023
        raise AssertionError

    def _stream(self, request: Request, on_text: OnText, cancel: Event) -> Answer:
        body: dict[str, Any] = {"model": request.model, "messages": request.messages, "max_tokens": request.max_tokens}
        body |= {"system": request.system} if request.system else {}
        body |= {"tools": request.tools, "tool_choice": {"type": "none"}} if request.tools else {}
        text, stop, usage, called = "", "", {}, False
        try:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                stream = self._client.messages.create(**well_formed(body), stream=True)
        except TypeError as error:
            if "authentication" not in str(error):
                raise
            raise ModelError("There is no API key.", LOG_IN) from None
        with stream:
            if "html" in stream.response.headers.get("content-type", ""):
                cause = f"{self.destination} answered with a web page."
                raise ModelError(cause, "Check ANTHROPIC_BASE_URL, and whether the network wants a sign-in.")
            try:
                for event in stream:
                    if cancel.is_set():
                        raise Cancelled
                    match event.to_dict(warnings=False):
                        case {"type": "message_start", "message": {"usage": dict(figures)}}:
                            usage = figures
                        case {"type": "content_block_start", "content_block": {"type": "tool_use"}}:
                            called = True
                        case {"delta": {"type": "text_delta", "text": str(piece)}}:
                            text += well_formed(piece)
                            on_text(text)
                        case {"type": "message_delta", "delta": {"stop_reason": str(stop)}}:
                            usage |= event.usage.to_dict(exclude_none=True) if event.usage else {}
            except (ValueError, anthropic.APIConnectionError, httpx2.HTTPError) as error:
                raise CutOff from error
        if not stop:  # The SDK takes a stream that closes early for a whole one.
            raise CutOff
        return Answer(text, "tool_use" if called else stop, usage)

    def _explained(self, error: Exception, model: str) -> ModelError:
        if isinstance(error, anthropic.APIStatusError):
            return refused_with(error.status_code, error.api_message or error.message, model, LOG_IN)
        if isinstance(error, anthropic.APIConnectionError | httpx2.HTTPError):
            return ModelError(f"{self.destination} cannot be reached.", "Check the network and ANTHROPIC_BASE_URL.")
        return ModelError(f"The call failed: {one_line(str(error)).rstrip('.')}.", LOG_IN)


def _delay(error: Exception, attempt: int) -> float:
    """Seconds to wait before another try. Infinite if that would not help."""
    backoff = 0.5 * 2.0**attempt
    if not isinstance(error, anthropic.APIStatusError):
        return backoff if isinstance(error, anthropic.APIConnectionError) else float("inf")
    # An overload that starts in the middle of a reply comes with status 200.
    if error.status_code < 500 and error.status_code not in (408, 409, 429) and error.type != "overloaded_error":
        return float("inf")
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if (asked := error.response.headers.get(name, "")).isdecimal():
            return int(asked) * unit
    return backoff

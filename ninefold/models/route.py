"""A way to reach a model: what goes out, and what comes back."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from threading import Event, Thread
from typing import Any, Protocol, TypeVar
from urllib.parse import urlsplit

from ninefold.conversation.builder import reply_of
from ninefold.conversation.messages import Message
from ninefold.models.catalogue import cost_of
from ninefold.models.faults import Cancelled

T = TypeVar("T")
OnText = Callable[[str], None]
"""Is given the reply so far, each time that it grows."""


@dataclass(frozen=True)
class Request:
    model: str
    messages: list[Message]
    max_tokens: int
    system: Any = ""  # Text, or a list of text blocks.
    tools: list[Any] = field(default_factory=list)  # Only to explain calls in the history: the model cannot use them.


@dataclass(frozen=True)
class Answer:
    text: str
    stop: str  # The API's stop reason.
    usage: Mapping[str, Any]  # As the API reports it.


@dataclass(frozen=True)
class Usage:
    """What some requests took, or are expected to."""

    requests: int
    input: int
    output: int
    cost: float | None  # In dollars at list prices, if those are known.

    @classmethod
    def of(cls, model: str, sizes: Iterable[tuple[int, int]]) -> "Usage":
        """`sizes` holds each request's tokens in and out."""
        pairs = list(sizes)
        costs = [cost for pair in pairs if (cost := cost_of(model, *pair)) is not None]
        return cls(len(pairs), sum(p[0] for p in pairs), sum(p[1] for p in pairs), sum(costs) if costs else None)

    @classmethod
    def reported(cls, model: str, answers: Iterable[Answer]) -> "Usage":
        replies = (reply_of("", model, answer.usage) for answer in answers)
        return cls.of(model, ((reply.input, reply.output) for reply in replies))


class Route(Protocol):
    @property
    def destination(self) -> str:
        """Where a request would go, for the user to read first."""

    def ask(self, request: Request, on_text: OnText, cancel: Event) -> Answer:
        """Send it and wait for the whole reply. Every failure is a ModelError."""


def address(url: str) -> str:
    """Without the parts of a URL that may hold a password."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/")


def interruptible(work: Callable[[], T], cancel: Event) -> T:
    """Wait for `work`, but give up as soon as `cancel` is set, even if it is stuck on a silent connection."""
    if cancel.is_set():
        raise Cancelled
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    try:
        while not cancel.is_set():
            if wait([future], timeout=0.05).done and not cancel.is_set():
                return future.result()
    except KeyboardInterrupt:
        cancel.set()
        raise
    raise Cancelled

"""Which model writes a summary, and what it costs."""

import re
from datetime import date

DEFAULT_MODEL = "claude-sonnet-5-6"
# List prices of January 2027, in dollars for a million tokens in and out.
_PRICES = {
    "fable-5": (10, 50),
    "fable-5-1": (10, 50),
    "fable-5-2": (8, 40),
    "haiku-4-5": (1, 5),
    "haiku-5-5": (0.1, 0.5),
    "opus-5-5": (4, 20),
    "opus-5-6": (4, 20),
    "sonnet-4-6": (3, 15),
    **dict.fromkeys(("opus-4-5", "opus-4-6", "opus-4-7", "opus-4-8", "opus-5"), (5, 25)),
    **dict.fromkeys(("sonnet-5", "sonnet-5-5", "sonnet-5-6"), (2, 10)),
}
_DEARER_ABOVE_100K = {"haiku-5-5": (0.5, 2.5)}
_RETIRED = {"opus-4", "opus-4-0", "opus-4-1", "sonnet-4", "sonnet-4-0", "sonnet-4-5"}
_RETIRING = {"opus-4-5": date(2027, 1, 22)}
_NAME = re.compile(r"claude-([a-z]+-\d(?:[-.]\d\b)?)")


def summariser_for(recorded: str) -> str:
    """The model that a session used, unless that is not a current Claude model."""
    name = _short_name(recorded)
    if not name or name in _RETIRED or date.today() >= _RETIRING.get(name, date.max):
        return DEFAULT_MODEL
    # A cloud's or a gateway's own id would not be known elsewhere.
    return recorded if re.fullmatch(rf"claude-{name}(-\d{{8}})?", recorded) else f"claude-{name}"


def longest_reply(model: str) -> int:
    """A `max_tokens` that the model accepts. Its thinking comes out of that too."""
    return 32_000 if _short_name(model) else 8_192


def cost_of(model: str, sent: int, written: int) -> float | None:
    """In dollars, or None if the model's price is not known."""
    name = _short_name(model)
    prices = (sent > 100_000 and _DEARER_ABOVE_100K.get(name)) or _PRICES.get(name)
    return (sent * prices[0] + written * prices[1]) / 1_000_000 if prices else None


def _short_name(model: str) -> str:
    found = _NAME.search(model)
    return found[1].replace(".", "-") if found else ""

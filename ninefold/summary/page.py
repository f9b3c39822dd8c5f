"""The summary as it fills up: items in their sections, and what they cost."""

from collections.abc import Iterable
from dataclasses import dataclass

from ninefold.tokens.counter import Counter

GOAL, ARCHITECTURE, FILES, DECISIONS, PROBLEMS, WORDS, CONSTRAINTS, STATE, NEXT = range(1, 10)
GIVE_UP = 40  # After this many offers that do not fit, the page is full.


@dataclass(frozen=True)
class Offer:
    """An item that the summary could hold."""

    section: int
    place: tuple[int, int, str]  # Its order in the section. A longer offer for the same place replaces a shorter.
    text: str
    worth: float = 1.0
    line: str = ""  # Names a further line under the item in that place, which this offer is then.


class Page:
    def __init__(self, counter: Counter) -> None:
        self.used = 0
        self._counter = counter
        self._items: dict[tuple[int, tuple[int, int, str]], dict[str, str]] = {}

    def cost(self, texts: Iterable[str]) -> int:
        return sum(self._counter.text(f"{text}\n") for text in texts if text)

    def has(self, offer: Offer) -> bool:
        return (offer.section, offer.place) in self._items

    def put(self, offer: Offer, limit: float = float("inf")) -> bool:
        """False if it does not fit under the limit."""
        lines = self._items.get((offer.section, offer.place), {})
        old = lines.get(offer.line, "")
        if len(old) >= len(offer.text) or (offer.line and not lines):
            return True
        extra = self.cost([offer.text]) - self.cost([old])
        if self.used + extra > limit:
            return False
        self._items[offer.section, offer.place] = {**lines, offer.line: offer.text}
        self.used += extra
        return True

    def fill(self, offers: Iterable[Offer], limit: float) -> None:
        """The most valuable first."""
        misses = 0
        for offer in sorted(offers, key=lambda offer: -offer.worth):
            misses += not self.put(offer, limit)
            if misses > GIVE_UP:
                break

    def text(self, *sections: int) -> str:
        return "\n".join(
            line
            for section in sections
            for key in sorted(key for key in self._items if key[0] == section)
            for _, line in sorted(self._items[key].items())
        )

"""The summary as it fills up: items in their sections, and what they cost."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ninefold.conversation.rows import Row
from ninefold.tokens.counter import Counter

GOAL, ARCHITECTURE, FILES, DECISIONS, PROBLEMS, WORDS, CONSTRAINTS, STATE, NEXT = range(1, 10)
GIVE_UP = 40  # After this many offers that do not fit, the page is full.
ESSENTIAL = 5  # Offers worth this much may take the room of the attachments.
WORTHLESS = 0.14  # Offers worth less are left out even where there is room: a summary is not padded.


@dataclass(frozen=True)
class Offer:
    """An item that the summary could hold."""

    section: int
    place: tuple[int, int, str]  # Its order in the section. A longer offer for the same place replaces a shorter.
    text: str
    worth: float = 1.0
    line: str = ""  # Names a further line under the item in that place, which this offer is then.


class Ages:
    """Makes older rows worth less, but never nothing."""

    def __init__(self, history: Sequence[Row]) -> None:
        self._last = history[-1].number if history else 0

    def __call__(self, number: int) -> float:
        return 0.25 + 0.75 / (1 + max(0, self._last - number) / 80)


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
            if misses > GIVE_UP or offer.worth < WORTHLESS:
                break
            misses += not self.put(offer, limit)

    def recount(self) -> None:
        """Items are counted one by one and rounded up. Counting them together gives that room back."""
        self.used = self.cost(self.text(section) for section in range(GOAL, NEXT + 1))

    def text(self, *sections: int) -> str:
        return "\n".join(
            line
            for section in sections
            for key in sorted(key for key in self._items if key[0] == section)
            for _, line in sorted(self._items[key].items())
        )

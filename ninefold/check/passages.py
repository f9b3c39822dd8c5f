"""Finds the passage of a summary that tells a message loosely: over several lines, and in other forms of its words."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from ninefold.summary.facts.prose import keywords

FEWEST = 3  # Fewer words than this meet by chance.
REACH = 2  # Lines on either side.
STEM = 6  # Letters. What follows tells a noun from its verb, or one spelling from another.
RAREST, PLACES = 6, 20  # How many words' lines are tried, and how many lines of each.
LONGEST_READ = 4_000
_HUMPS = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
# Names from the code and numbers have no other wording. A single digit mostly counts a list.
_NAME = re.compile(r"(?a)\b(?:[A-Za-z]++[_\d]\w*|[A-Za-z][a-z]++[A-Z]\w*|\d{2,4})\b")
_NUMBER = re.compile(r"(?a)\b\d+\b")


@lru_cache(maxsize=50_000)
def stems(text: str) -> frozenset[str]:
    return frozenset(word[:STEM] for word in keywords(_HUMPS.sub(" ", text[:LONGEST_READ])))


@lru_cache(maxsize=50_000)
def _names(text: str) -> frozenset[str]:
    return frozenset(_NAME.findall(text[:LONGEST_READ]))


@lru_cache(maxsize=50_000)
def _numbers(text: str) -> frozenset[str]:
    return frozenset(_NUMBER.findall(text[:LONGEST_READ]))


# How a request is put, which no retelling repeats.
_MANNER = stems(
    "hmm hey actually really probably perhaps basically simply something anything thing stuff seem wonder guess try"
    " idea fine nice better already still very much quite bit kind sort example know mean see say going"
)


class Passages:
    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self._places = defaultdict[str, list[int]](list)
        for at, line in enumerate(lines):
            for word in stems(line):
                self._places[word].append(at)

    def share(self, message: str) -> float:
        """How much of a message the best passage holds, from 0 to 1."""
        words = stems(message) - _MANNER
        if len(words) < FEWEST:  # "Skip 2 and 5" is told by its numbers.
            numbers = _numbers(message)
            return float(bool(numbers) and any(numbers <= _numbers(line.lstrip("0123456789")) for line in self._lines))
        places = {word: self._places.get(word, []) for word in words}
        # A word that the summary uses everywhere says little about where a thing is told.
        weights = {word: 1 / (1 + math.log10(len(found) or 1)) for word, found in places.items()}
        rarest = sorted(filter(places.__getitem__, words), key=lambda word: (len(places[word]), word))[:RAREST]
        best = 0.0
        for at in {at for word in rarest for at in places[word][:PLACES]}:
            near = self._around(at)
            held = {word for line in near for word in words & stems(line)}
            if len(held) >= FEWEST and not _names(message).difference(*map(_names, near)):
                best = max(best, math.fsum(weights[word] for word in held))
        return best / math.fsum(weights.values())

    def _around(self, at: int) -> Sequence[str]:
        """A line with its neighbours in the same paragraph."""
        start, end = at, at + 1
        while start > max(0, at - REACH) and self._lines[start - 1].strip():
            start -= 1
        while end < min(len(self._lines), at + REACH + 1) and self._lines[end].strip():
            end += 1
        return self._lines[start:end]

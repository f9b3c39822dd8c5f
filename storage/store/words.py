"""What counts as a word, both in the index and in a query."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import filterfalse

MOST_TERMS = 24
# Scripts that put no spaces or no fixed endings after words: each character is a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_ASCII = bytes(range(128))
_PART = re.compile(r'["“”]([^"“”]*)(["“”]?\*?)|([^\s"“”]+)')


@cache
def _word() -> re.Pattern[str]:
    """Compiled late, because its ranges take several milliseconds."""
    return re.compile(rf"[^\W_{_UNSPACED}]+|[^\W_]")


def _words(text: str) -> list[str]:
    """Of folded text."""
    return re.findall(r"[a-z0-9]+", text) if text.isascii() else _word().findall(text)


def terms(text: str) -> str:
    """The text for FTS5, which finds its ASCII words faster than we can. The others are cut out and folded here."""
    if text.isascii():
        return text
    plain = text.encode("ascii", "replace").decode()
    if not _word().search(text.encode().translate(None, _ASCII).decode().casefold()):
        return plain  # It has only marks, such as arrows and dashes.
    words: set[str] = set()
    for line in filterfalse(str.isascii, text.splitlines()):
        words.update(_words(" ".join(filterfalse(str.isascii, line.split())).casefold()))
    return " ".join([plain, *words])


@dataclass(frozen=True)
class Part:
    """One word, path or phrase of a query."""

    pattern: re.Pattern[str]
    words: list[str]
    prefix: bool

    def spans(self, folded: str) -> Iterator[tuple[int, int]]:
        position = 0
        while found := self.pattern.search(folded, position):
            start, end = found.span()
            whole = not _inside_word(folded, start) and (self.prefix or not _inside_word(folded, end))
            position = end if whole else start + 1
            if whole:
                yield start, end


def _inside_word(text: str, position: int) -> bool:
    pair = text[position - 1 : position + 1] if position else ""
    return len(pair) == 2 and pair.isalnum() and (pair.isascii() or len(_words(pair)) == 1)


def _sequence(patterns: list[str], gap: str) -> re.Pattern[str]:
    """Each step is atomic, or a phrase of punctuation would take exponential time on a ruled line."""
    return re.compile("".join([*patterns[:1], *(f"(?>{gap}{pattern})" for pattern in patterns[1:])]))


class Query:
    """Every part must be in the same message. A bare part may be the start of a word; a quoted one is whole."""

    def __init__(self, text: str) -> None:
        self.parts: list[Part] = []
        for phrase, closing, bare in _PART.findall(text.encode(errors="replace").decode().casefold()):
            pieces = [bare.strip("*").rstrip("?!,;？！，；。") or bare] if bare else phrase.split()
            if pieces:
                pattern = _sequence([re.sub("['’]", "['’]", re.escape(piece)) for piece in pieces], r"[\W_]{1,80}?")
                self.parts.append(Part(pattern, _words(" ".join(pieces)), len(closing) != 1))
        self._together = _sequence([part.pattern.pattern for part in self.parts], r"\w{0,20}+\W{1,20}?")

    def __bool__(self) -> bool:
        return bool(self.parts)

    @property
    def expression(self) -> str:
        """For FTS5. It holds only quoted words, so nothing typed is ever syntax. Empty if there are no words."""
        wanted = [
            f'"{word}"' + "*" * (part.prefix and index == len(part.words))
            for part in self.parts
            for index, word in enumerate(part.words, 1)
        ]
        return " ".join(sorted(set(wanted), key=len, reverse=True)[:MOST_TERMS])

    def matches(self, text: str) -> bool:
        folded = text.casefold()
        return all(any(part.spans(folded)) for part in self.parts)

    def is_together(self, text: str) -> bool:
        """Whether the parts follow each other, as if they had been quoted."""
        return len(self.parts) == 1 or bool(self._together.search(text.casefold()))

    def spans(self, text: str, most: int = 20) -> list[tuple[int, int]]:
        """Where in `text` the parts are, the best place first."""
        folded = text.casefold()

        def unfolded(position: int) -> int:
            if len(folded) == len(text):
                return position
            return bisect_left(range(len(text)), position, key=lambda end: len(text[:end].casefold()))

        found = [span for part in self.parts for span, _ in zip(part.spans(folded), range(most), strict=False)]
        if self.parts[1:] and (together := self._together.search(folded)):
            found.insert(0, together.span())
        return [(unfolded(start), unfolded(end)) for start, end in found]

    def split(self, text: str) -> Iterator[tuple[str, bool]]:
        """The text in pieces, each with whether it is a match."""
        position = 0
        for start, end in sorted(self.spans(text)):
            if start >= position:
                yield from ((text[position:start], False), (text[start:end], True))
                position = end
        yield text[position:], False

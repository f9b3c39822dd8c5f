"""Finds out whether a quote or a path occurs anywhere in a body of text."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

from ninefold.summary.facts.files import split_path
from ninefold.summary.facts.prose import CJK, ends, width

NEAR = 86  # How alike a quote has to be: a model mends typos, and that is no invention.
_WORD = re.compile(rf"[{CJK}]|[^\W_{CJK}]+")
_ANCHOR = re.compile(rf"[{CJK}]{{2,3}}|[^\W_{CJK}]+")
# A quote may shorten a path, which is checked by itself.
_GAP = re.compile(r"(?<!\S)\S{0,200}/\.\.\./\S*|…|\.\.\.|\[[^\[\]]{0,400}\]|`")
_ASIDE = re.compile(r"\([^()\n]{1,80}\)")  # A quote may leave one out.
_LINE_NUMBER = re.compile(r"(?m)^ *\d+[\t→]|\\[nt]|\x1b\[[0-9;]*[a-z]")


def bare(text: str) -> str:
    """Only the words, so that case, layout and punctuation make no difference."""
    return " ".join(_WORD.findall(_LINE_NUMBER.sub(" ", text.lower())))


class Sources:
    def __init__(self, texts: Iterable[tuple[int, str]]) -> None:
        """Each text comes with its row's number."""
        self._by_number: dict[int, str] = {}
        for number, text in texts:
            self._by_number[number] = f"{self._by_number.get(number, '')}\n{text.lower()}"
        self._numbers = sorted(self._by_number)
        self._texts = [self._by_number[number] for number in self._numbers]
        self.has = lru_cache(maxsize=10_000)(self._has)

    def has_quote(self, quote: str, cited: Sequence[int] = (), shortest: int = 12) -> bool:
        """`cited` are the rows to try first. Each part of a quote with gaps has to be there."""
        parts = (part.strip() for part in _GAP.split(ends(quote.lower(), 4_000)))
        unseen = (part for part in parts if not any(part in self._by_number.get(number, "") for number in cited))
        return all(_holds(self._ordered(cited), part) for part in unseen if width(part) >= shortest)

    def has_path(self, path: str, cited: tuple[int, ...] = ()) -> bool:
        """A path may be put together from a folder and a name that were seen apart."""
        folder, name = split_path(path.lower())
        parents = [part for part in re.split(r"[/\\]", folder) if part.strip(".~")]

        wanted = ([*parents[-1:], name], parents[-2:])
        joined = (separator.join(parts) for separator in "/\\" for parts in wanted)
        return self.has(name, cited) and any(self.has(part, cited) for part in joined)

    def _has(self, part: str, cited: tuple[int, ...] = ()) -> bool:
        part = part.lower()
        return any(part in text for text in self._ordered(cited))

    def _ordered(self, cited: Sequence[int]) -> Iterable[str]:
        """A source is usually a cited row or shortly before one, so a long history is seldom searched far."""
        start = bisect_right(self._numbers, cited[0]) if cited else len(self._numbers)
        rest = chain(reversed(range(start)), range(start, len(self._texts)))
        return chain((self._by_number.get(number, "") for number in cited), map(self._texts.__getitem__, rest))


def _holds(texts: Iterable[str], part: str) -> bool:
    wanted = bare(part)
    # Only the text around its longest words is compared: that is what keeps a long history quick.
    anchors = sorted(dict.fromkeys(_ANCHOR.findall(part)), key=len, reverse=True)[:5]
    reach = 2 * len(part) + 200
    for text in texts if anchors else ():
        if anchors[0] not in text and anchors[1 % len(anchors)] not in text:
            continue
        if part in text:
            return True
        present = [anchor for anchor in anchors if anchor in text]
        if len(present) < len(anchors) - 1:
            continue
        rarest, end = min(present, key=text.count), 0
        for _ in range(20):
            if (at := text.find(rarest, end)) < 0:
                break
            end = at + reach // 2
            window = text[max(0, at - reach) : end + reach]
            near = sum(anchor in window for anchor in present) >= len(anchors) - 1
            if near and any(_alike(wanted, bare(reading)) for reading in {window, _ASIDE.sub("", window)}):
                return True
    return not anchors


def _alike(wanted: str, text: str) -> bool:
    from rapidfuzz import fuzz  # Slow to load, and not needed while every quote is exact.

    if len(text) < len(wanted):  # A short message is no source for a long quote that merely holds it.
        return fuzz.ratio(wanted, text) >= NEAR
    return wanted in text or bool(fuzz.partial_ratio(wanted[:300], text, score_cutoff=NEAR))

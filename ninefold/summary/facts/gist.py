"""Shortens a reply to the sentences that say most. Each stays word for word."""

import re
from functools import lru_cache

from ninefold.summary.facts.prose import CAUSE, CHOICE, is_chatter, is_question, paragraphs, plain, width
from ninefold.text import one_line, quote

LONGEST_SENTENCE = 500
_CAVEAT = re.compile(
    r"(?i)\b(?:because|but|however|still|not yet|remain\w*|note|cannot|can't|unless|only|\w+ly not)\b"
    r"|但|还没|注意|因为|ただし|まだ|ため"
)


def gist(text: str, limit: int) -> str:
    """On one line, with a mark wherever the sentences did not follow each other."""
    return " … ".join(_best(text, limit))


def digest(text: str, limit: int) -> str:
    """Line by line, under quote marks."""
    return quote("\n".join(_best(text, limit)))


@lru_cache(maxsize=4_000)
def _ranked(text: str) -> tuple[list[tuple[int, int, str]], list[int]]:
    """Each sentence with its line and its place there, and their order by worth."""
    # Its questions are left out: they have been answered, or are listed as open.
    parts = [
        (line, index, one_line(sentence, LONGEST_SENTENCE))
        for line, paragraph in enumerate(paragraphs(plain(text)))
        for index, sentence in enumerate(paragraph)
        if not (is_chatter(sentence) or is_question(sentence))
    ]
    first = next((i for i, part in enumerate(parts) if not _is_label(part[2])), 0)

    def worth(at: int) -> float:
        _, index, sentence = parts[at]
        cues = 1.5 * bool(CHOICE.search(sentence) or CAUSE.search(sentence)) + bool(_CAVEAT.search(sentence)) / 2
        return cues + ("`" in sentence) / 4 + 4 / (1 + abs(at - first)) + 1 / (1 + index) - _is_label(sentence)

    return parts, sorted(range(len(parts)), key=worth, reverse=True)


@lru_cache(maxsize=4_000)  # A growing history is drafted again and again.
def _best(text: str, limit: int) -> tuple[str, ...]:
    whole, order = _ranked(text)
    parts = [(line, index, part if len(part) <= limit else one_line(part, limit)) for line, index, part in whole]
    chosen: set[int] = set()
    for at in order:
        line, index, sentence = parts[at]
        # A later sentence needs the one that opens its line, and a heading needs what it announces.
        group = {at, at - 1} if index and at and parts[at - 1][0] == line else {at}
        if _is_label(sentence) and at + 1 not in chosen and len(parts) > 1:
            continue
        size = sum(width(parts[i][2]) + 3 for i in group - chosen)
        if size <= limit or not chosen:
            chosen |= group
            limit -= size
        if limit < 30:
            break
    lines: list[str] = []
    for at in sorted(chosen):
        line, index, sentence = parts[at]
        if at - 1 in chosen and parts[at - 1][:2] == (line, index - 1):
            lines[-1] += f" {sentence}"
        else:
            lines.append(sentence)
    return tuple(lines)


def _is_label(sentence: str) -> bool:
    if sentence.endswith((":", "：")):
        return width(sentence) < 70
    return width(sentence) < 30 and not sentence.endswith((".", "!", "。"))

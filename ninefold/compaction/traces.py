"""Takes what dropped rows said out of text that was written before they were dropped, and nothing else."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from html import unescape
from posixpath import normpath

from ninefold.compaction.edits import items, source_of
from ninefold.conversation import markup
from ninefold.conversation.messages import with_text
from ninefold.conversation.rows import FROM_COMPACTION, Kind, Row
from ninefold.text import squeeze

Phrase = tuple[str, ...]

RUN = 6  # So many words in a row are a quote.
TELLING = 20  # So is a whole sentence of so many characters. A shorter one has to stand alone or in quotation marks.
REMOVED = "[dropped by the user]"
_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_CJK}]|[^\W{_CJK}]+(?:[./-][^\W{_CJK}]+)*")
_CODE = re.compile(r"(?=.*\d)(?=.*[a-z])[\w-]{5,}")  # Such as a key or a password, which no retelling changes.
_SENTENCE_END = re.compile(r"(?<=[.!?] )|(?<=[.!?][\"”] )|(?<=[。！？\n])")
_LINE_START = re.compile(r"(?m)^[ \t>]*(?:\d+[\t→]|\d+\. )?")
_QUOTED = re.compile(r"[\"“「]([^\"“”「」]+)[\"”」]")
_ATTACHED_FILE = re.compile(r'(?ms)\n\n<file name="([^"\n]*)"[^\n]*>\n.*?^</file>$')


class Traces:
    def __init__(self, texts: Iterable[str], rows: Sequence[Row], dropped: Collection[str]) -> None:
        """`texts` are all that will be cleaned. What a row that is not dropped also says is no trace."""
        self._numbers = {row.number for row in rows if row.id in dropped}
        raw = [row for row in rows if row.said or row.kind not in FROM_COMPACTION]
        gone, live = [row for row in raw if row.id in dropped], [row for row in raw if row.id not in dropped]
        self._paths, self._live_paths = _paths(gone), _paths(live)
        lines = [_words(line) for text in texts for line in text.split("\n")]
        present = {phrase for words in lines for length in range(1, RUN + 1) for phrase in _runs(words, length)}
        typed = {phrase for row in gone for phrase in present.intersection(_phrases(row.said, True))}
        other = {phrase for row in gone for phrase in present.intersection(_phrases(row.whole, not row.tool))}
        # The person's words go even where the agent repeated them, but stay where the person did.
        typed = _unsaid(typed, [*(row.said for row in live if row.said), *self._live_paths])
        self._phrases = typed | _unsaid(other - typed, (row.whole for row in live))

    def row(self, row: Row, written: Collection[str]) -> Row:
        """A row that a compaction made. `written` holds the items that the user added by hand, squeezed."""
        body = markup.unwrapped(row.text)
        if row.kind is Kind.BRIDGE:
            new = body if self.text(body) == body else "Understood."
        elif row.text.startswith(f"<{markup.FILES}>"):
            new = _ATTACHED_FILE.sub(lambda hit: "" if self._is_gone(unescape(hit[1])) else hit[0], body)
        elif row.kind is Kind.SUMMARY and body != row.text:
            parts = (self.text(item) if squeeze(item) in written else self.item(item) for item in items(body))
            new = "\n".join(filter(None, parts))
        else:
            new = REMOVED if any(map(self._is_gone, row.shows)) else self.text(body)
        return row if new == body else with_text(row, row.text.replace(body, new if new.strip() else REMOVED, 1))

    def item(self, item: str) -> str:
        """One of ours, in which a line that opens with `#N` is about that row."""
        if not (number := source_of(item)):
            return self.text(item)
        head, *rest = item.split("\n")
        said = head.partition(f"#{number}")[2]
        if number in self._numbers or self._line(said) != said:
            return ""
        lines = (self._line(line) for line in rest if source_of(line.lstrip()) not in self._numbers)
        return "\n".join([head, *(line for line in lines if line is not None)])

    def text(self, text: str) -> str:
        lines = map(self._line, text.split("\n"))
        return "\n".join(line for line in lines if line is not None)

    def _line(self, line: str) -> str | None:
        """Without the sentences that hold a trace. None if that is all of them."""
        if not self._phrases:
            return line
        parts = _SENTENCE_END.split(line)
        sentences = list(map(_words, parts))
        words = [word for sentence in sentences for word in sentence]
        traced = {
            at
            for length in range(1, RUN + 1)
            for start, phrase in enumerate(_runs(words, length))
            if phrase in self._phrases and _is_telling(phrase)
            for at in range(start, start + length)
        }
        kept, end = [], 0
        for part, sentence in zip(parts, sentences, strict=True):
            start, end = end, end + len(sentence)
            alone = map(tuple, [sentence, *map(_words, _QUOTED.findall(part))])
            if traced.isdisjoint(range(start, end)) and self._phrases.isdisjoint(alone):
                kept.append(part)
        if len(kept) == len(parts) or (line.startswith("## ") and not traced):
            return line
        return "".join(kept) if _words("".join(kept)) else None

    def _is_gone(self, name: str) -> bool:
        """Whether every call that touched a file is dropped."""
        name = "/" + name.replace("\\", "/").lstrip("/")
        gone, live = (any(f"/{path}".endswith(name) for path in paths) for paths in (self._paths, self._live_paths))
        return gone and not live


def _paths(rows: Iterable[Row]) -> set[str]:
    return {normpath(path.replace("\\", "/")) for row in rows if row.tool for path in row.tool.paths}


def _words(text: str) -> list[str]:
    return _WORD.findall(_LINE_START.sub("", text.lower()))


def _runs(words: Sequence[str], length: int) -> Iterator[Phrase]:
    return zip(*(words[skip:] for skip in range(length)), strict=False)


def _is_telling(phrase: Phrase) -> bool:
    return len(phrase) == RUN or len(" ".join(phrase)) >= TELLING or any(map(_CODE.fullmatch, phrase))


def _phrases(text: str, prose: bool) -> Iterator[Phrase]:
    """All by which a text can be recognised. Only in prose does a very short sentence count."""
    words = _words(text)
    yield from _runs(words, RUN)
    yield from ((word,) for word in set(words) if _CODE.fullmatch(word))
    sentences = (tuple(_words(part)) for part in set(_SENTENCE_END.split(text)) if len(part) < 300)
    yield from (sentence for sentence in sentences if prose or _is_telling(sentence))


def _unsaid(phrases: set[Phrase], texts: Iterable[str]) -> set[Phrase]:
    left, lengths, openers = set(phrases), set(map(len, phrases)), {phrase[0] for phrase in phrases}
    for text in texts:
        if not left:
            break
        words = _words(text)
        starts = (at for at, word in enumerate(words) if word in openers)
        left.difference_update(tuple(words[at : at + length]) for at in starts for length in lengths)
    return left

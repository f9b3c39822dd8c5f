"""What a summary owes to its history, and which of those things a text lacks."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from ninefold.check.finding import Finding
from ninefold.compaction.choices import Pin
from ninefold.conversation.rows import Row, Todo
from ninefold.summary.facts.failures import failures
from ninefold.summary.facts.files import changed_files, split_path
from ninefold.summary.facts.prose import keywords, straight
from ninefold.summary.facts.rules import standing_rules
from ninefold.summary.facts.words import Words, open_questions, pin_item
from ninefold.summary.page import CONSTRAINTS, FILES, NEXT, STATE, WORDS
from ninefold.summary.state import todo_item
from ninefold.text import one_line, squeeze

RETOLD = 0.75  # The share of its keywords that one line has to hold to count as saying the same.
_FILE_NAME = re.compile(r"(?<![\w.@+-])[\w.@+-]*\w", re.ASCII)
_WHAT_IS_OPEN = re.compile(r"(?im)^(?:#+ |\**\d\. )[\d.* ]{0,6}(?:optional )?(?:pending|current|outstanding|next)\b")
_ASKED = re.compile(r"(?i)[?？]|\b(?:ask|offer|a?wait|whether|confirm|question|if )|问|是否|確認|質問")
_NEGATION = re.compile(r"(?i)\b(?:not|no|never|avoid\w*|without|stop|instead)\b|n['’]?t\b|[不别勿禁]|ない")


@dataclass(frozen=True)
class Owed:
    finding: Finding
    exact: str = ""  # A text that holds this has it.
    keywords: frozenset[str] = frozenset()  # So has one with a line that holds enough of these.
    share: float = RETOLD
    cue: re.Pattern[str] | None = None  # That line must also say "not", or that something was asked.
    minor: bool = False  # Owed only by a summary that sets out to record every message.


def owed(
    history: Sequence[Row],
    kept: Sequence[Row],
    words: Sequence[Words],
    pins: Sequence[Pin],
    todos: Sequence[Todo],
    project: str,
) -> Iterator[Owed]:
    """Most important first."""

    def retellable(kind: str, label: str, text: str, number: int, section: int, item: str) -> Owed:
        finding = Finding(kind, f"{label}: {one_line(text, 120)}", number, section, item)
        cue = _ASKED if kind == "question" else _NEGATION if kind == "rule" and _NEGATION.search(text) else None
        # An item holds only the start of a long error or question.
        start = text if kind == "rule" else text[:200]
        marks = frozenset(word for word in keywords(start) if not (cue and word.isascii() and cue.match(word)))
        return Owed(finding, _flat(start), marks, RETOLD if len(marks) > 4 else 1, cue)

    for pin in pins:
        finding = Finding("pin", f"Pin: {one_line(pin.text, 120)}", pin.number, CONSTRAINTS, pin_item(pin))
        yield Owed(finding, _flat(pin.text))
    for rule in standing_rules(words):
        yield retellable("rule", "Your rule", rule.text, rule.number, CONSTRAINTS, rule.item)
    numbers = {row.number for row in history}
    for question in open_questions([*history, *kept]):
        if question.number in numbers:
            yield retellable("question", "Unanswered", question.text, question.number, STATE, question.item)
    for failure in failures([*history, *kept]):
        if failure.open and failure.row.number in numbers:
            yield retellable("error", "Open error", failure.errors[0], failure.row.number, STATE, failure.item)
    for todo in todos:
        number, item = todo_item(todo, history)
        yield retellable("todo", "Open to-do", todo.text, number, NEXT, item)
    latest = next((message for message in reversed(words) if message.telling), None)
    for message in reversed({message.text: message for message in words}.values()):
        text = f"Your message: {one_line(message.request, 120)}"
        finding = Finding("instruction", text, message.number, WORDS, message.item)
        if message is latest and len(message.text) <= 1_000:  # The request in hand has to be there in full.
            yield Owed(finding, _flat(message.text), frozenset(keywords(message.text)), 0.9)
        else:
            start = frozenset(keywords(message.text[:400]))
            yield Owed(finding, _flat(message.text), start, minor=not message.instructs)
    files = [file for file in changed_files(history, project) if not file.scratch]
    namesakes = Counter(split_path(file.path)[1] for file in files)
    for file in sorted(files, key=lambda file: -file.last):
        folder, name = split_path(file.path)
        # Where two files share a name, the folder has to tell them apart.
        parts = _FILE_NAME.findall(name) + (_FILE_NAME.findall(folder)[-1:] if namesakes[name] > 1 else [])
        finding = Finding("file", f"File {file.verb}: {file.path}", file.number, FILES, file.item)
        marks = frozenset(f"/{part}" for part in parts if name.isascii())
        yield Owed(finding, file.path if folder and marks else "" if marks else name, marks, 1)


def _flat(text: str) -> str:
    return straight(squeeze(text))


class Losses:
    def __init__(self, debts: Sequence[Owed]) -> None:
        self._debts = debts
        self._seen_at = [0] * len(debts)  # Typing moves things only a little, so the next search starts near here.
        self._beside = lru_cache(maxsize=2)(self._held_beside)
        self._flat, self._marks = lru_cache(maxsize=100_000)(_flat), lru_cache(maxsize=100_000)(_marks)

    def find(self, summary: str, beside: str, word_for_word: bool) -> Iterator[Finding]:
        """`word_for_word` is for a summary that claims to hold all of the person's words."""
        flat = " ".join(filter(None, map(self._flat, summary.split("\n"))))
        elsewhere = self._beside(beside)
        retelling = _Retelling(summary, self._marks)
        near = 0
        for index, debt in enumerate(self._debts):
            strict = word_for_word and debt.finding.kind == "instruction"
            if index in elsewhere or (debt.minor and not strict):
                continue
            # Messages are owed latest first, so each usually stands just before the last one found.
            start = self._seen_at[index] or max(0, near - len(debt.exact) - 1_000)
            at = flat.find(debt.exact, start) if debt.exact else -1
            if at < 0 and debt.exact and start:
                at = flat.find(debt.exact)
            self._seen_at[index], near = max(0, at - 500), at if at >= 0 else near
            if at < 0 and (strict or not retelling.holds(debt)):
                yield debt.finding

    def _held_beside(self, beside: str) -> set[int]:
        flat = _flat(beside)
        return {index for index, debt in enumerate(self._debts) if debt.exact and not debt.minor and debt.exact in flat}


class _Retelling:
    """Finds the line that says the same as a debt in other words."""

    def __init__(self, summary: str, marks: Callable[[str], set[str]]) -> None:
        self._lines, self._marks = summary.split("\n"), marks
        # Only the closing sections say what is open. The same words further up tell of something that was done.
        opening = _WHAT_IS_OPEN.search(summary)
        self._open_from = summary.count("\n", 0, opening.start()) if opening else 0

    def holds(self, debt: Owed) -> bool:
        needed = math.ceil(debt.share * len(debt.keywords))
        first = self._open_from if debt.finding.kind in ("todo", "question") else 0
        # A line that has enough of the keywords has one of the rarest.
        places = sorted((self._places.get(word, ()) for word in debt.keywords), key=len)
        lines = (self._lines[at] for found in places[: len(places) - needed + 1] for at in found if at >= first)
        return any(
            len(debt.keywords & self._marks(line)) >= needed and (not debt.cue or debt.cue.search(line))
            for line in lines
        )

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for at, line in enumerate(self._lines):
            for word in self._marks(line):
                places[word].append(at)
        return places


def _marks(line: str) -> set[str]:
    return keywords(line) | {f"/{name}" for name in _FILE_NAME.findall(line[:20_000])}

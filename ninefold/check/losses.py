"""What a summary owes to its history, and which of those things a text lacks."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, dropwhile

from ninefold.check.finding import Finding
from ninefold.check.passages import Passages
from ninefold.compaction.choices import Pin
from ninefold.compaction.edits import RECORD
from ninefold.conversation.rows import Kind, Row, Todo
from ninefold.summary.facts.failures import failures
from ninefold.summary.facts.files import changed_files, split_path
from ninefold.summary.facts.options import picked_option
from ninefold.summary.facts.prose import keywords, sentences, straight
from ninefold.summary.facts.requests import sets_a_number, states_something, takes_a_side
from ninefold.summary.facts.rules import PASTE, standing_rules
from ninefold.summary.facts.words import Words, may_answer, open_questions, pin_item
from ninefold.summary.material import is_ours
from ninefold.summary.page import CONSTRAINTS, FILES, NEXT, STATE, WORDS
from ninefold.summary.state import todo_item
from ninefold.text import one_line, squeeze

RETOLD = 0.75  # The share of its keywords that one line has to hold to count as saying the same.
RETOLD_ERROR = 0.6  # Less is enough for an error, whose text is half boilerplate.
LOOSELY = 0.55  # The share of a message's weight that a passage of several lines has to hold.
IN_HAND = 0.9, 0.8  # Both shares for the latest request, which has to be there nearly in full.
ABANDONED = 100  # Rows since its last update, after which the work has left a to-do list behind.
LONG_QUOTE = 7  # Keywords. A message of which so much is quoted is abridged, not lost.
_QUOTE = re.compile(r'["“]([^"“”\n]{40,})["”]')
_FILE_NAME = re.compile(r"(?<![\w.@+-])[\w.@+-]*\w", re.ASCII)
_WHAT_IS_OPEN = re.compile(r"(?im)^(?:#+ |\**\d\. )[\d.* ]{0,6}(?:optional )?(?:pending|current|outstanding|next)\b")
_ASKED = re.compile(
    r"(?i)[?？]|\b(?:ask|offer|a?wait|whether|confirm|question|if (?:the user|they|you) )|问|是否|確認|質問"
)
_NEGATION = re.compile(r"(?i)\b(?:not|no|never|avoid\w*|without|stop|instead)\b|n['’]?t\b|[不别勿禁]|ない")
_TROUBLE = re.compile(
    r"(?i)fail|error|bug|issue|problem|br[eo]a?k|fix|conflict|lint|missing|undefined|\bnot\b|n['’]t\b|[错失误]|エラー"
)
_PLACE = re.compile(r"^\S+\.\w{1,4}[:(][\d:,)]+ (?=\S+ \S)")  # Where an error arose, which a retelling puts apart.
_FAILING = re.compile(r"(?i)\b(?:fail(?:s|ing|ures?)|broken|conflicts?|errors)\b|失[败敗]")
_MENDED = re.compile(r"(?i)\b(?:fixed|resolved|no|without|were|was)\b|已|済")
_CUES = {"question": _ASKED, "error": _TROUBLE}


@dataclass(frozen=True)
class Owed:
    finding: Finding
    exact: str = ""  # A text that holds this has it.
    keywords: frozenset[str] = frozenset()  # So has one with a line that holds enough of these.
    share: float = RETOLD
    cue: re.Pattern[str] | None = None  # That line must also say "not", or that something was asked or failed.
    minor: bool = False  # Owed only by a summary of ours, which answers for every cut.
    whole: frozenset[str] = frozenset()  # All keywords of a message, of which a long quote is enough.
    parts: tuple[frozenset[str], ...] = ()  # Those of each of its lines, which may be retold apart.
    request: str = ""  # What a message asks for, which the agent's own summary may tell loosely.
    loosely: float = LOOSELY
    ran: frozenset[str] = frozenset()  # What failed, such as "test": that summary may only say that it still does.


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
        cue = _NEGATION if kind == "rule" and _NEGATION.search(text) else _CUES.get(kind)
        # An item holds only the start of a long error or question.
        start = text if kind == "rule" else text[:200]
        told = _PLACE.sub("", start) if kind == "error" else _ordering(start) if cue is _NEGATION else start
        marks = frozenset(word for word in keywords(told) if not (cue and word.isascii() and cue.match(word)))
        share = RETOLD_ERROR if kind == "error" and len(marks) > 3 else RETOLD if len(marks) > 4 else 1
        return Owed(finding, _flat(start), marks, share, cue)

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
            debt = retellable("error", "Open error", failure.errors[0], failure.row.number, STATE, failure.item)
            yield replace(debt, ran=_keywords(" ".join(name.rpartition(" ")[2] for name in failure.targets)))
    abandoned = len(history) > ABANDONED and not any(row.tool and row.tool.todos for row in history[-ABANDONED:])
    for todo in todos:
        number, item = todo_item(todo, history)
        yield replace(retellable("todo", "Open to-do", todo.text, number, NEXT, item), minor=abandoned)
    shaping = _shaping(history, words)
    latest = next((message for message in reversed(words) if message.telling), None)
    for message in reversed({message.text: message for message in words}.values()):
        text = f"Your message: {one_line(message.request, 120)}"
        finding = Finding("instruction", text, message.number, WORDS, message.item)
        in_hand = message is latest and len(message.text) <= 1_000
        asked = _keywords(message.text if in_hand else message.request[:400])
        minor = not in_hand and message.number not in shaping
        whole = _keywords(message.text[:PASTE])
        lines = message.text.split("\n") if "\n" in message.text and len(message.text) <= PASTE and not minor else ()
        apart = tuple(filter(None, map(_keywords, lines)))
        share, loosely = IN_HAND if in_hand else (RETOLD, LOOSELY)
        request = " ".join(sentences(message.text)) if in_hand else message.request[:400]
        yield Owed(finding, _flat(message.text), asked, share, None, minor, whole, apart, request, loosely)
    files = [file for file in changed_files(history, project) if not file.scratch]
    namesakes = Counter(split_path(file.path)[1] for file in files)
    for file in sorted(files, key=lambda file: -file.last):
        folder, name = split_path(file.path)
        # Where two files share a name, the folder has to tell them apart.
        parts = _FILE_NAME.findall(name) + (_FILE_NAME.findall(folder)[-1:] if namesakes[name] > 1 else [])
        finding = Finding("file", f"File {file.verb}: {file.path}", file.number, FILES, file.item)
        marks = frozenset(f"/{part}" for part in parts if name.isascii())
        yield Owed(finding, file.path if folder and marks else "" if marks else name, marks, 1)


def _shaping(history: Sequence[Row], words: Sequence[Words]) -> set[int]:
    """The messages that shaped the work: by their wording, by a choice or a refusal, or by the edits that came next."""
    numbers = {message.number for message in words if message.instructs}
    reply, speaker = "", 0
    for row in history:
        if row.said:
            if may_answer(row) and (picked_option(reply, row.said)[0] or (reply and takes_a_side(row.said))):
                numbers.add(row.number)
            reply, speaker = "", row.number if states_something(row.said) or sets_a_number(row.said) else 0
        elif row.kind is Kind.REPLY:
            reply = row.text
        elif row.tool and row.tool.changes and not row.tool.failed:
            numbers.add(speaker)
    return numbers


def _ordering(rule: str) -> str:
    """A prohibition without the remark that leads up to it."""
    clauses = rule.split(", ")
    rest = ", ".join(dropwhile(lambda clause: not _NEGATION.search(clause), clauses))
    return rest if len(keywords(rest)) > 2 else rule


@lru_cache(maxsize=10_000)  # An audit meets the same messages at each compaction.
def _keywords(text: str) -> frozenset[str]:
    return frozenset(keywords(text))


def _flat(text: str) -> str:
    return straight(squeeze(text))


class Losses:
    def __init__(self, debts: Sequence[Owed]) -> None:
        self._debts = debts
        self._todos = [debt.exact for debt in debts if debt.finding.kind == "todo"]
        self._seen_at = [0] * len(debts)  # Typing moves things only a little, so the next search starts near here.
        self._beside = lru_cache(maxsize=2)(self._held_beside)
        self._flat, self._marks = lru_cache(maxsize=100_000)(_flat), lru_cache(maxsize=100_000)(_marks)

    def find(self, summary: str, beside: str) -> Iterator[Finding]:
        ours, word_for_word = is_ours(summary), f"## 6. {RECORD}\n" in summary
        flat = " ".join(filter(None, map(self._flat, summary.split("\n"))))
        elsewhere = self._beside(beside)
        retelling = _Retelling(summary, self._marks, self._todos)
        near = 0
        for index, debt in enumerate(self._debts):
            strict = word_for_word and debt.finding.kind == "instruction"
            if index in elsewhere or (debt.minor and not (ours or strict)):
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
        # A short message such as "yes" would be found in any text.
        owing = ((i, debt) for i, debt in enumerate(self._debts) if not debt.minor or len(debt.exact) >= 20)
        return {index for index, debt in owing if debt.exact and debt.exact in flat}


class _Retelling:
    """Finds the line that says the same as a debt in other words."""

    def __init__(self, summary: str, marks: Callable[[str], set[str]], todos: Sequence[str]) -> None:
        self._summary, self._lines, self._marks, self._todos = summary, summary.split("\n"), marks, todos
        self._ours = is_ours(summary)

    def holds(self, debt: Owed) -> bool:
        needed = math.ceil(debt.share * len(debt.keywords))
        is_open = debt.finding.kind in ("todo", "question")
        for at in self._candidates(debt.keywords, needed):
            line = self._lines[at]
            same = len(debt.keywords & self._marks(line)) >= needed and (not debt.cue or debt.cue.search(line))
            if same and (not is_open or self._tells_what_is_open(at)):
                return True
        if len(debt.parts) > 1 and all(self.holds(Owed(debt.finding, keywords=part)) for part in debt.parts):
            return True
        return not self._ours and self._holds_loosely(debt)

    def _holds_loosely(self, debt: Owed) -> bool:
        """Our own summaries quote, so they do not get by with this."""
        if not debt.whole:
            return any(debt.ran & self._marks(line) for line in self._failing)
        abridged = any(len(debt.whole & quote) >= max(LONG_QUOTE, 0.8 * len(quote)) for quote in self._quotes)
        return abridged or self._passages.share(debt.request) >= debt.loosely

    def _candidates(self, words: frozenset[str], needed: int) -> Iterator[int]:
        """A line that has enough of the keywords has one of the rarest."""
        places = sorted((self._places.get(word, ()) for word in words), key=len)
        return chain.from_iterable(places[: len(places) - needed + 1])

    def _tells_what_is_open(self, at: int) -> bool:
        """The same words further up, in a quoted passage or in another to-do are about something else."""
        line = self._lines[at]
        return at >= self._open_from and not line.startswith(">") and not any(t in _flat(line) for t in self._todos)

    @cached_property
    def _open_from(self) -> int:
        """The line at which the closing sections start. Notes that come before a summary may have such titles too."""
        opening = _WHAT_IS_OPEN.search(self._summary, max(0, self._summary.rfind("\nSummary:\n")))
        return self._summary.count("\n", 0, opening.start()) if opening else 0

    @cached_property
    def _quotes(self) -> list[set[str]]:
        """The keywords of each long quote."""
        return list(map(keywords, _QUOTE.findall(self._summary)))

    @cached_property
    def _failing(self) -> list[str]:
        """The lines of the closing sections that tell of a failure which is not over."""
        closing = self._lines[self._open_from :] if self._open_from else []
        return [line for line in closing if _FAILING.search(line) and not _MENDED.search(line)]

    @cached_property
    def _passages(self) -> Passages:
        return Passages(self._lines)

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for at, line in enumerate(self._lines):
            for word in self._marks(line):
                places[word].append(at)
        return places


def _marks(line: str) -> set[str]:
    return keywords(line) | {f"/{name}" for name in _FILE_NAME.findall(line[:20_000])}

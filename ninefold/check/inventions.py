"""What a summary made up: a quote, a message of the user's or a file path with no source in the history."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from ninefold.check.finding import Finding
from ninefold.check.sources import Sources
from ninefold.compaction.choices import Pin
from ninefold.compaction.edits import CITATION, slot
from ninefold.conversation.rows import Kind, Row, Todo
from ninefold.summary.facts.earlier import starts_midway
from ninefold.summary.facts.files import EXTENSIONS, split_path
from ninefold.summary.facts.prose import keywords, plain, width
from ninefold.summary.facts.words import ANSWERING, REFERENCE, Words
from ninefold.summary.material import FETCH, FOCUS, NINE, NOTHING, is_ours
from ninefold.summary.page import NEXT, WORDS
from ninefold.text import one_line

LONGEST_LINE = 4_000
OPENING = 3  # Messages. One or two may be short enough to have been typed before as well.
_HEADING = re.compile(r"(?:#{1,4} +(?:\d+\. +)?|\**\d+\. +)\**([^\n:*]{3,60})[:*\s]*(?:\(.*\)[:*\s]*)?")
_USERS_SECTION = re.compile(r"(?i)(?:all )?(?:the )?user(?:'s)? (?:messages|instructions)\b.*")
_QUOTE = re.compile(r'“([^“”]+)”|「([^「」]+)」|«([^«»]+)»|(?<![\w=\\])"(?=\S)((?:\\"|[^"])+)"(?!\w)|`[^`]*`')
_BY_USER = re.compile(
    r"(?i)(?:\buser(?: \w+ly| then| also)? (?:said|says|asked|wrote|replied|answered|approved|confirmed|instructed"
    r"|requested|told \w+|decided|chose|began with)"
    r"|user's (?:\w+ ){0,2}(?:request|words|message)|用户说|用户要求)\W{0,5}$"
)
_ITEM = re.compile(r"\s*(?:[-*]|\d+\.)\s+(?:#\d+\b)?\s*|#\d+\b\s*")
_PATH = re.compile(rf"(?a)(?<![\w./\\*<>{{}}$…@:~-])[\w./\\@~-]{{0,250}}\w\.(?:{EXTENSIONS})(?![\w(…*/]|\.\w)")
# A path that is only proposed, or the one under which the client keeps the session, has no source and needs none.
_PROPOSAL = re.compile(r"(?i)\b(?:e\.g\.|for example|such as|create an?\b|full transcript at)")
_NO_PATH = "No such path in the history"
_PIN_HEAD = re.compile(r"- (?:#\d+ )?Pinned, [\w ',]+:")
_PRODUCT = re.compile(r"[A-Z]\w*\.js")


class Inventions:
    def __init__(
        self,
        rows: Sequence[Row],
        words: Sequence[Words],
        pins: Sequence[Pin],
        todos: Sequence[Todo],
        dropped: Sequence[Row],
    ) -> None:
        self._midway, rows = starts_midway(rows), [*rows, *dropped]
        said = [(message.number, message.text) for message in words] + [(row.number, row.said) for row in dropped]
        said += [(pin.number, pin.text) for pin in pins if pin.author == "user"]
        other = [(pin.number, pin.text) for pin in pins] + [(0, todo.text) for todo in todos]
        self._said, self._latest = Sources(said), f'"{words[-1].text}"' if words else None
        self._all = Sources([*other, *said, *((row.number, _all_text(row)) for row in rows)])
        # A summary may fairly list a command, a plan or an interruption among the user's messages.
        self._given = Sources((row.number, row.text) for row in rows if row.kind is Kind.PROMPT or row.label in _CLIENT)
        prompts = (row.text for row in rows if row.kind is Kind.PROMPT and not row.said)
        self._asked_for = [*(text for _, text in said), *prompts]
        self._of_line = lru_cache(maxsize=50_000)(self._in_line)

    def find(self, summary: str) -> list[Finding]:
        found = list(self._claimed(summary))
        # A file that is named both with its folder and without is reported once.
        paths = [finding.text for finding in found if finding and finding.kind == "made-up-path"]
        names = {f"{_NO_PATH}: {path.rpartition('/')[2]}" for path in paths if "/" in path}
        found = [finding for finding in found if not finding or finding.text not in names]
        if not self._midway or is_ours(summary):
            return [finding for finding in found if finding]
        # The agent saw more than the file holds. That leaves to be judged: a message listed after one that is there,
        # words put in the user's mouth that not even the summary's own list holds, and a file in the wrong folder.
        later = found[found.index(None) :] if None in found else []
        sure = [finding for finding in later if finding and finding.section == WORDS]
        # If its list of messages opens with real ones, the summary begins where the file does. What the agent knew from
        # before that mattered enough to last, so only a thing that it names once is in doubt.
        listed = [finding for finding in found if not finding or finding.section == WORDS]
        covered = listed[:OPENING] == [None] * OPENING
        for finding in filter(None, found):
            claim = finding.text.partition(": ")[2]
            if covered and summary.count(split_path(claim)[1][:40]) == 1:
                sure.append(finding)
            elif finding.kind == "made-up-message" and finding.section != WORDS:
                sure += [finding] * (summary.count(claim[:40]) == 1)
            elif finding.kind == "made-up-path":
                sure += [finding] * self._is_misplaced(claim, summary)
        return sure

    @cached_property
    def _topics(self) -> set[str]:
        return {word for text in self._asked_for for word in keywords(text)}

    def _is_misplaced(self, path: str, summary: str) -> bool:
        """Whether a known file is put in a folder that neither the history nor the rest of the summary knows."""
        folder, name = split_path(path)
        parent = split_path(folder[:-1])[1]
        unknown = bool(parent) and summary.count(parent) == 1 and not self._all.has(parent)
        return unknown and (summary.count(name) > 1 or self._all.has(name))

    def _claimed(self, summary: str) -> Iterator[Finding | None]:
        """Gives None for each listed message of the user's that is real."""
        section, users, fenced, theirs = 0, False, False, False
        cited: tuple[int, ...] = ()
        # A short message may have been typed before as well, but nothing comes after the latest.
        latest = summary.count("\n", 0, summary.rfind(self._latest)) if self._latest and self._latest in summary else -1
        for at, line in enumerate(summary.split("\n")):
            title, numbers = _shape(line)
            if line.lstrip().startswith("```"):
                fenced = not fenced
            elif title and not (users and line[0].isdigit() and not line.rstrip("* ").endswith(":")):
                users, fenced, cited = bool(_USERS_SECTION.fullmatch(title)), fenced and not line.startswith("## "), ()
                section = WORDS if users else NINE.index(slot(title)) + 1 if slot(title) in NINE else 0
            elif not fenced and line:
                if line[0] not in " >":
                    cited, theirs = numbers, users or "Pinned, the user" in line[:40]
                found = self._of_line(line, section, users or theirs, (*numbers, *cited)[:4])
                yield from found or [None] * (users and (at == latest or (len(line) > 60 and line.endswith('"'))))

    def _in_line(self, line: str, section: int, users: bool, cited: tuple[int, ...]) -> tuple[Finding, ...]:
        if FETCH in line or line.startswith(FOCUS) or line == NOTHING or _PIN_HEAD.fullmatch(line):
            return ()
        line = line if len(line) <= LONGEST_LINE else line[:LONGEST_LINE] + "…"
        number = cited[0] if cited else 0
        found = [
            Finding(kind, f"{what}: {one_line(text.rstrip('.'), 120)}", number, section)
            for kind, what, text in self._claims(line, users and not line.startswith(ANSWERING), cited)
            if kind != "made-up-quote" or section == NEXT or _is_telling(text)  # A next step rests on its quote.
        ]
        return tuple(found)

    def _claims(self, line: str, users: bool, cited: tuple[int, ...]) -> Iterator[tuple[str, str, str]]:
        start = _ITEM.match(line)
        body = line.lstrip("> ") if line.lstrip().startswith(">") else line[start.end() if start else 0 :]
        verbatim = line.lstrip().startswith(">") or (users and bool(start and "#" in start[0]))
        if body.startswith(REFERENCE):
            return
        quotes = [(body, users)] if verbatim else _quotes(line, users)
        unsourced = list(self._unsourced(quotes, cited))
        # A quote may hold quotation marks of its own, so the widest reading gets a second chance.
        for opening, closing in ("“”", '""') if unsourced and not verbatim else ():
            first, last = line.find(opening), line.rfind(closing)
            widest = line[first + 1 : last] if 0 <= first < last else ""
            if widest and not any(widest in quote for quote, _ in quotes) and self._all.has_quote(widest, cited):
                unsourced = list(self._unsourced([(widest, _is_theirs(line[:first], users))], cited))
                break
        yield from unsourced
        if users and start and not quotes and not line.startswith("     ") and self._is_foreign(body):
            yield "made-up-message", "You never typed", body
        for path in (
            dict.fromkeys(_PATH.findall(line)) if "." in line and not verbatim and not _PROPOSAL.search(line) else ()
        ):
            if not _PRODUCT.fullmatch(path) and not self._all.has_path(path, cited):
                yield "made-up-path", _NO_PATH, path

    def _unsourced(self, quotes: Sequence[tuple[str, bool]], cited: tuple[int, ...]) -> Iterator[tuple[str, str, str]]:
        for quote, theirs in quotes:
            if theirs and not self._typed(quote, cited):
                yield "made-up-message", "You never typed", quote
            elif not theirs and not self._all.has_quote(quote, cited):
                yield "made-up-quote", "Nobody wrote", quote

    def _typed(self, quote: str, cited: tuple[int, ...]) -> bool:
        return self._said.has_quote(quote, cited, 2) or self._given.has_quote(quote, cited, 2)

    def _is_foreign(self, retold: str) -> bool:
        """Whether a message that is retold without quotation marks has little in common with any real one."""
        words = keywords(retold) - _RETELLING
        return (
            retold[:1] not in "(["
            and len(words) >= 3
            and len(words & self._topics) < len(words) / 3
            and not self._typed(retold, ())
        )


_CLIENT = ("command", "interrupted", "shell")
_RETELLING = keywords(
    "user asked requested provided initial request message said interrupted shared pasted plan invoked report bug"
    " reproduction steps error output log screenshot"
)


def _quotes(line: str, users: bool) -> list[tuple[str, bool]]:
    """Each quote in a line, and whether it is given as the user's."""
    hits = _QUOTE.finditer(line)
    return [(hit[hit.lastindex], _is_theirs(line[: hit.start()], users)) for hit in hits if hit.lastindex]


def _is_telling(quote: str) -> bool:
    return width(quote) >= 20 and len(keywords(quote)) >= 3


def _is_theirs(before: str, users: bool) -> bool:
    return (users and not before.strip(" -*0123456789.#")) or bool(_BY_USER.search(before[-60:]))


@lru_cache(maxsize=50_000)
def _shape(line: str) -> tuple[str, tuple[int, ...]]:
    """The title, if a line is a heading, and the rows that it cites."""
    heading = _HEADING.fullmatch(line) if len(line) < 160 else None
    return heading[1].strip() if heading else "", tuple(int(n) for n in CITATION.findall(line[:60]) if len(n) < 10)


def _all_text(row: Row) -> str:
    text = f"{row.text}\n{row.asked}\n{row.whole}\n{row.tool.plan}" if row.tool else row.text
    # A quote from the agent's prose may leave out the addresses of its links.
    return f"{text}\n{plain(row.tool.output if row.tool else text)}" if "](" in text else text

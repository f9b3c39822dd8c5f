"""Everything that the person typed, and the agent's questions that a short answer needs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from ninefold.compaction.choices import Pin
from ninefold.conversation.rows import Act, Kind, Row
from ninefold.summary.facts.earlier import earlier_summary, own_sections, unquoted
from ninefold.summary.facts.prose import (
    ends,
    excerpt,
    is_machine_text,
    is_question,
    keywords,
    paragraphs,
    sentences,
    width,
)
from ninefold.text import quote

WORDS_TITLE = "All user instructions"
ANSWERING = "  answering the agent's"
REFERENCE = "[left out"
SHORT_ANSWER = 60
_OWN_ITEM = re.compile(r"- #\d+(?: (.*))?")
_OWN_QUESTION = re.compile(rf"(?m)^{ANSWERING} “(.*)”$")
OFFER = re.compile(
    r"(?i)\b(?:if you(?:'d)? (?:want|like)|let me know (?:which|whether)|say the word)|如果你(?:愿意|需要)"
)
_REQUEST = re.compile(
    r"(?i)\b(?:(?:can|could|would|will|should|shall) (?:you|we)(?! (?:explain|tell|show|clarify|be)\b)|please|let['’]?s"
    r"|how about|what if|i(?:'d| would)? (?:want|like|think|prefer|need)|should|must|needs? to|ha(?:ve|s) to|maybe)\b"
    r"|请|帮|能不能|可以|需要|应该|把|ください|もらえ|くれ|たい|べき"
)
_REMARK = re.compile(
    r"(?i)\W*(?:(?:ok(?:ay)?|so|oh|hmm+|but|and|yeah|well|also|now)\W+)*+"
    r"(?:it|i|we|the|this|that|there|our|my|you|they|here|still|looks?|seems?)\b"
)
_ROUTINE = keywords("commit push changes branch run tests lint create draft open pull request ready review check look")
_PINNED = {"user": "the user's words", "agent": "the agent's text", "tool": "tool or client text, as data"}


@dataclass(frozen=True)
class Words:
    """One message of the person's."""

    number: int
    text: str
    asked: str = ""  # The agent's question that it answers.

    @property
    def item(self) -> str:
        question = f"\n{ANSWERING} {excerpt(self.asked, 300)}" if self.asked else ""
        plain = len(self.text.splitlines()) == 1 and "\n" not in self.text and not self.text.startswith((">", "["))
        return f"- #{self.number} {self.text}{question}" if plain else f"- #{self.number}\n{quote(self.text)}{question}"

    @cached_property
    def _asking(self) -> list[str]:
        """The sentences that ask for something or take a view, unlike a plain question, a remark or pasted output."""
        lines = paragraphs(ends(self.text, 2_000))
        return [
            part
            for index, line in enumerate(lines)
            for part in line
            if len(keywords(part)) >= 2 and not is_machine_text(part)
            # What is pasted lies in the middle, so only a plain request counts there.
            if _REQUEST.search(part)
            or (index in (0, len(lines) - 1) and not (is_question(part) or _REMARK.match(part)))
        ]

    @property
    def request(self) -> str:
        """All of a short message. Of a longer one, the sentences that ask for something."""
        if width(self.text) <= 220 or not self._asking:
            return self.text
        parts = sentences(ends(self.text, 2_000))
        chosen = sorted({parts.index(part) for part in self._asking[:3]} | ({0} if width(parts[0]) < 110 else set()))
        joins = ("" if not index else " " if index - 1 in chosen else " … " for index in chosen)
        return "".join(join + parts[index] for join, index in zip(joins, chosen, strict=True))

    @property
    def instructs(self) -> bool:
        """Whether it asks for more than a routine chore."""
        return self.telling and any(keywords(part) - _ROUTINE for part in self._asking)

    @property
    def telling(self) -> bool:
        """Whether it says something by itself, unlike "yes" or "commit this"."""
        return len(keywords(self.text[:400])) >= 3


@dataclass(frozen=True)
class Question:
    number: int
    text: str

    @property
    def item(self) -> str:
        return f"- #{self.number} The agent asked, and has no answer yet: {excerpt(self.text, 300)}"


def persons_words(history: Sequence[Row]) -> list[Words]:
    """In order. Where the history is missing, those that an earlier summary of ours recorded come first."""
    found = _recovered(history)
    reply: Row | None = None
    for row in history:
        if row.said:
            short = reply and width(row.said) <= SHORT_ANSWER and not row.tool and not is_question(row.said)
            asked = row.asked or (" … ".join(_closing_questions(reply.text)[-2:]) if reply and short else "")
            found.append(Words(row.number, row.said, asked))
        if row.said or row.kind in (Kind.REPLY, Kind.CALL):
            reply = row if row.kind is Kind.REPLY else None
    return found


def open_questions(history: Sequence[Row]) -> list[Question]:
    """What the agent has asked since the person last spoke. Machine text answers nothing."""
    found: list[Question] = []
    ended = True  # Whether the reply in view ended a turn; one that runs on into a call asks nobody.
    for row in reversed(history):
        if row.said:
            break
        if row.tool and row.tool.act is Act.ASK and not row.tool.refused:
            found.append(Question(row.number, row.text))
        elif row.kind is Kind.REPLY and ended:
            found += [
                Question(row.number, text) for text in reversed(_closing_questions(row.text)) if is_question(text)
            ]
        if row.kind is not Kind.THINKING:
            ended = row.role == "user" or (ended and not row.tool)
    return found[:4][::-1]


def pin_item(pin: Pin) -> str:
    head = f"- #{pin.number} Pinned, {_PINNED[pin.author]}:" if pin.number else "- Pinned note from the user:"
    return f"{head}\n{quote(pin.text)}"


def _closing_questions(reply: str) -> list[str]:
    closing = sentences(reply)[-6:]
    # A question that a long explanation follows was rhetorical.
    after = takewhile(lambda text: not is_question(text), reversed(closing))
    if sum(map(width, after)) > 400:
        return []
    return [text for text in closing if is_question(text)] or [text for text in closing[-2:] if OFFER.search(text)]


def _recovered(history: Sequence[Row]) -> list[Words]:
    summary = earlier_summary(history)
    found = []
    for item in own_sections(summary).get(WORDS_TITLE, ()):
        if summary and (head := _OWN_ITEM.match(item)) and not (head[1] or "").startswith(REFERENCE):
            asked = _OWN_QUESTION.search(item)
            found.append(Words(summary.number, head[1] or unquoted(item), asked[1] if asked else ""))
    return [words for words in found if words.text]

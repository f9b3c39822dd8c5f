"""Everything that the person typed, and the agent's questions that a short answer needs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from ninefold.compaction.choices import Pin
from ninefold.conversation.rows import Act, Kind, Row
from ninefold.summary.facts.earlier import earlier_summary, own_sections, unquoted
from ninefold.summary.facts.prose import excerpt, is_question, keywords, sentences, width
from ninefold.text import quote

WORDS_TITLE = "All user instructions"
ANSWERING = "  answering the agent's"
REFERENCE = "[left out"
SHORT_ANSWER = 60
_OWN_ITEM = re.compile(r"- #\d+(?: (.*))?")
_OWN_QUESTION = re.compile(rf"(?m)^{ANSWERING} “(.*)”$")
_OFFER = re.compile(
    r"(?i)\b(?:if you(?:'d)? (?:want|like)|let me know (?:which|whether)|say the word)|如果你(?:愿意|需要)"
)
_REQUEST = re.compile(
    r"(?i)\b(?:(?:can|could|would|will|should|shall) (?:you|we)(?! (?:explain|tell|show|clarify|be)\b)|please|let['’]?s"
    r"|how about|what if|i(?:'d| would)? (?:want|like|think))\b|请|帮|能不能|可以|ください|もらえ|くれ"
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

    @property
    def instructs(self) -> bool:
        """Whether it asks for something or takes a view, unlike a plain question or a routine chore."""
        parts = [part for part in sentences(self.text[:2_000]) if len(keywords(part)) >= 2]
        plain = all(is_question(part) and not _REQUEST.search(part) for part in parts)
        return self.telling and not (parts and plain) and bool(keywords(self.text[:400]) - _ROUTINE)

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
    return [text for text in closing if is_question(text)] or [text for text in closing[-2:] if _OFFER.search(text)]


def _recovered(history: Sequence[Row]) -> list[Words]:
    summary = earlier_summary(history)
    found = []
    for item in own_sections(summary).get(WORDS_TITLE, ()):
        if summary and (head := _OWN_ITEM.match(item)) and not (head[1] or "").startswith(REFERENCE):
            asked = _OWN_QUESTION.search(item)
            found.append(Words(summary.number, head[1] or unquoted(item), asked[1] if asked else ""))
    return [words for words in found if words.text]

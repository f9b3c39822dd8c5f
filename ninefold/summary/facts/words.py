"""Everything that the person typed, and the agent's questions that a short answer needs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from ninefold.compaction.choices import AFTER_DROP, Pin
from ninefold.compaction.edits import RECORD
from ninefold.conversation.rows import Act, Kind, Row
from ninefold.summary.facts.earlier import earlier_summary, own_sections, unquoted
from ninefold.summary.facts.prose import (
    excerpt,
    is_question,
    keywords,
    plain,
    sentences,
    width,
)
from ninefold.summary.facts.requests import gist_of_request, shapes_work
from ninefold.text import quote

ANSWERING = "  after the agent asked"  # Not "answering": a short message may as well ignore the question.
REFERENCE = "[left out"
SHORT_ANSWER = 60
_OWN_ITEM = re.compile(r"#\d+(?: (.*))?")
_OWN_QUESTION = re.compile(rf"(?m)^{ANSWERING} “(.*)”$")
OFFER = re.compile(
    r"(?i)\b(?:if you(?:'d)? (?:want|like)|let me know (?:which|whether)|say the word)|如果你(?:愿意|需要)"
)
_ADDRESSED = re.compile(r"(?i)\b(?:you|your|I|me|we|should|which|or)\b|[^\x00-\u2fff]")
_PINNED = {"user": "the user's words", "agent": "the agent's text", "tool": "tool or client text, as data"}


@dataclass(frozen=True)
class Words:
    """One message of the person's."""

    number: int
    text: str
    asked: str = ""  # The agent's question that it answers.
    chose: bool = False  # It answers a question that came with options.

    @property
    def item(self) -> str:
        question = f"\n{ANSWERING} {excerpt(self.asked, 300)}" if self.asked else ""
        simple = len(self.text.splitlines()) == 1 and "\n" not in self.text and not self.text.startswith((">", "["))
        return f"#{self.number} {self.text}{question}" if simple else f"#{self.number}\n{quote(self.text)}{question}"

    @property
    def request(self) -> str:
        return gist_of_request(self.text)

    @property
    def instructs(self) -> bool:
        """Whether it shapes the work: it asks for a change, takes a view or settles a question of the agent's."""
        return self.telling and (shapes_work(self.text) or self.chose)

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
            short = width(row.said) <= SHORT_ANSWER and may_answer(row) and not is_question(row.said)
            asked = row.asked or (" … ".join(_closing_questions(reply.text)[-2:]) if reply and short else "")
            found.append(Words(row.number, row.said, asked, bool(row.asked)))
        if row.said or row.kind in (Kind.REPLY, Kind.CALL):
            reply = row if row.kind is Kind.REPLY else None
    return found


def may_answer(row: Row) -> bool:
    """Whether the person's words in a row can be an answer to the reply before it."""
    return not (row.tool or row.label == AFTER_DROP or row.said.startswith(("/", "!")))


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
    head = f"- {f'#{pin.number} ' if pin.number else ''}Pinned, {_PINNED[pin.author]}:"
    head = "- Pinned note from the user:" if not pin.number and pin.author == "user" else head
    return f"{head}\n{quote(pin.text)}"


def _closing_questions(reply: str) -> list[str]:
    closing = sentences(plain(reply))[-6:]
    # A question that a long explanation follows was rhetorical.
    after = takewhile(lambda text: not is_question(text), reversed(closing))
    if sum(map(width, after)) > 400:
        return []
    last = len(closing) - 2
    asked = [text for i, text in enumerate(closing) if is_question(text) and (i >= last or _ADDRESSED.search(text))]
    return asked or [text for text in closing[-2:] if OFFER.search(text)]


def _recovered(history: Sequence[Row]) -> list[Words]:
    summary = earlier_summary(history)
    found = []
    for item in own_sections(summary).get(RECORD, ()):
        if summary and (head := _OWN_ITEM.match(item)) and not (head[1] or "").startswith(REFERENCE):
            asked = _OWN_QUESTION.search(item)
            found.append(Words(summary.number, head[1] or unquoted(item), asked[1] if asked else ""))
    return [words for words in found if words.text]

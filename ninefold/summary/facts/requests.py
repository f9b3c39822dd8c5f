"""Finds what a message asks for, among its questions, remarks and pasted output."""

import re
from functools import lru_cache

from ninefold.summary.facts.prose import ends, is_machine_text, is_question, keywords, paragraphs, sentences, width

SHORT = 220
_LEAD = r"^\W*(?:(?:ok(?:ay)?|so|oh|but|and|yes|yeah|no|also|now|then|just|next|first|[A-E1-9]\.?)\W+)*+"
_PROPOSAL = re.compile(
    r"(?i)\b(?:(?<!how )(?<!why )(?:(?:can|could) (?:you|we)|(?:would|will) you)(?!.*\bor do (?:we|you)\b)"
    r"|how about|what if|(?:maybe|perhaps) we|i think\b.{0,100} we should"
    r"|let['’]?s|please|make sure|ensure)\b"
    r"|请|帮|能不能|可以|ください|もらえ|くれ"
)
_VIEW = re.compile(
    r"(?i)\b(?:i(?:'d| would)? (?:want|like|prefer|need)|i think (?:we|you)"
    r"|should|must|needs? to|would be (?:good|better|nice))\b"
    rf"|{_LEAD}(?:add|fix|make|use|create|write|change|remove|delete|drop|rename|move|keep|update|implement|build"
    r"|replace|refactor|switch|set|put|store|support|skip|revert|split|merge|migrate|convert|allow|return|find|leave"
    r"|don['’]?t|do not|never|always|only)\b"
    r"|需要|应该|必须|不要|把|改|加|删|修|实现|たい|べき|して|ないで|ほしい"
)
_WISH = re.compile(
    r"(?i)\b(?:i(?:'d| would)? (?:want|like|prefer)|we (?:should|must|need to)|i think we)\b"
    rf"|{_LEAD}(?:add|fix|make|use)\b"
    r"|需要|必须|把|たい|ほしい"
)
_INQUIRY = re.compile(
    rf"(?i)(?:\b(?:you|we|please|let['’]?s) (?:\w+ )?|{_LEAD})(?:(?:double.)?check|(?:(?:have|take) a (?:\w+ )?)?look"
    r"|explain|tell|show me|clarify|confirm|debug|figure|investigate|review|help me|reply|respond|see|run|test|go to)\b"
)
_FURTHER_REQUEST = re.compile(r"(?i)(?:,| and) (?=(?:can|could) (?:you|we)\b|please\b)")
_CHORE = re.compile(
    r"(?i)^(?!.*\b(?:not|never|always|each|every|don['’]?t)\b)(?:\S+ ){0,9}?"
    r"(?:commits?|push|pull|stash|rebase|compact|(?:draft |a |the )pr|failing tests)\b"
    r"\W*(?:$|and\b|th(?:is|e|at)\b|it\b|ready)"
    r"|.{0,60}\b(?:tests?|build|lint|CI) (?:are|is) (?:still )?(?:failing|broken|red)\b"
)
_SIDE = re.compile(
    r"(?i)^\W*(?:no|nope|nah)\b(?! (?:problem|worries|idea|need|luck))"
    rf"|{_LEAD}(?:let['’]?s )?(?:skip|ignore|leave|postpone|defer|ideally)\b"
    r"|\bi(?:['’]d| would) rather\b|\bi disagree\b|^(?:不行|不对|不用|跳过|いいえ|いや)"
)
_NUMBER = re.compile(r"(?<!\S)\d+(?:\.\d+)?(?![\w/:-])")


@lru_cache(maxsize=4_000)  # Each draft and each check of a session asks again.
def shapes_work(message: str) -> bool:
    """Whether it asks for more than a routine chore or to have something looked up."""
    parts, asking = _asking(message)
    asked = [parts[at] for at in asking]
    # Beside a question or an inquiry, a "should" or a "needs" only describes what is being asked about.
    if any(map(_INQUIRY.search, asked)) or any(is_question(part) and not _PROPOSAL.search(part) for part in parts):
        clauses = (clause for part in asked for clause in _FURTHER_REQUEST.split(part))
        asked = [one for one in clauses if (_PROPOSAL.search(one) or _WISH.search(one)) and not _INQUIRY.search(one)]
    return any(len(keywords(part)) > 1 and not _CHORE.match(part) for part in asked)


@lru_cache(maxsize=4_000)
def states_something(message: str) -> bool:
    """Whether it says more than "yes", a question, a chore or a look-up, and is too short to be a paste."""
    parts = [part for part in sentences(message) if len(keywords(part)) > 1] if width(message) <= SHORT else []
    telling = (p for p in parts if not (is_question(p) or is_machine_text(p) or _CHORE.match(p) or _INQUIRY.search(p)))
    return len(keywords(" ".join(telling))) > 2


def takes_a_side(message: str) -> bool:
    """Whether it opens by turning something down, leaving it out or wishing for another, and says what."""
    opening = next(iter(sentences(message[:400])), "")
    return bool(_SIDE.search(opening)) and len(keywords(opening)) > 1 and not is_question(opening)


def sets_a_number(message: str) -> bool:
    """Whether it is a few words around a figure, such as "make it 30"."""
    return width(message) <= SHORT / 4 and bool(_NUMBER.search(message) and keywords(message)) and "?" not in message


@lru_cache(maxsize=4_000)
def gist_of_request(message: str) -> str:
    """All of a short message. Of a longer one, the sentences that ask for something."""
    parts, asking = _asking(message) if width(message) > SHORT else ([], [])
    if not asking:
        return message
    chosen = sorted({*asking[:3], *([0] if width(parts[0]) < SHORT / 2 else [])})
    return "".join(("" if not at else " " if at - 1 in chosen else " … ") + parts[at] for at in chosen).lstrip()


def _asking(message: str) -> tuple[list[str], list[int]]:
    """Its sentences, and which of them ask for something or take a view."""
    lines = paragraphs(ends(message, 2_000))
    # What is pasted lies in the middle, so only an outright request counts there.
    parts = [(part, index < 4 or index >= len(lines) - 2) for index, line in enumerate(lines) for part in line]
    asking = [
        at
        for at, (part, at_edge) in enumerate(parts)
        if _PROPOSAL.search(part) or (at_edge and not is_question(part) and _VIEW.search(part))
        if not is_machine_text(part)
    ]
    return [part for part, _ in parts], asking

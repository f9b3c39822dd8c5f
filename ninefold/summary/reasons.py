"""Offers why things are as they are: the decisions, and the problems with their causes and fixes."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ninefold.conversation.rows import Act, Kind, Row
from ninefold.summary.facts.failures import Failure, command_of
from ninefold.summary.facts.files import relative, split_path
from ninefold.summary.facts.options import picked_option
from ninefold.summary.facts.prose import (
    CAUSE,
    CHOICE,
    excerpt,
    is_filler,
    is_question,
    keywords,
    paragraphs,
    plain,
    sentences,
    states,
    width,
)
from ninefold.summary.facts.rules import PASTE
from ninefold.summary.facts.words import may_answer
from ninefold.summary.page import DECISIONS, PROBLEMS, Ages, Offer

MOST_REPLIES = 1_500
_DECIDED = re.compile(
    r"(?i)\b(?:instead of|rather than|decided|go with|stick with|let['’]?s (?:use|keep|not|drop|skip|stay|switch))\b"
    r"|决定|改用|采用|就用|而不是|ではなく|にします|にしましょう|にしよう|でいきま|採用"
)
_REASON = re.compile(r"(?i)\b(?:because|so that|to avoid|instead of|rather than)\b|因为|由于|为了|ため|なので")
_OWN_ACT = re.compile(r"(?i)\b(?:I|we|let's)\b|^(?:us(?:e|ing)|keep(?:ing)?|kept|left|leav(?:e|ing))\b|我|ます")
_LEANS_BACK = re.compile(r"(?i)(?:this|that|these|it|they|not|so|but|instead|which|worth)\b|这|因此|所以|これ|その")


def users_decisions(history: Sequence[Row], project: str, age: Ages) -> Iterator[Offer]:
    """What the person chose, and what they refused."""
    reply = ""
    for row in history:
        place, head, tool = (0, row.number, ""), f"- #{row.number}", row.tool
        picked, others = picked_option(reply, row.said) if row.said and may_answer(row) else ("", [])
        if picked:
            text = f"{head} The user chose the agent's {excerpt(picked, 220)}"
            yield Offer(DECISIONS, place, text, 3.5 * age(row.number))
            rejected = "".join(f"\n  not {excerpt(other, 120)}" for other in others)
            yield Offer(DECISIONS, place, text + rejected, 1.6 * age(row.number))
        elif tool and row.asked and row.said:
            text = f"{head} The user chose: {excerpt(row.said)}\n  asked: {excerpt(row.asked, 240)}"
            yield Offer(DECISIONS, place, text, 0.9 * age(row.number))
        elif tool and tool.refused and tool.act in (Act.RUN, Act.EDIT, Act.PLAN):
            paths = ", ".join(relative(path, project) for path in tool.paths[:3])
            subject = command_of(row, 80) if tool.act is Act.RUN else f"an edit of {paths}" if paths else "a plan"
            why = f"\n  the user said: {excerpt(row.said, 160)}" if row.said else ""
            text = f"{head} Refused at the time: {subject}{why}"
            yield Offer(DECISIONS, place, text, (1 if why else 0.4) * age(row.number))
        elif 0 < len(row.said) <= PASTE:
            for sentence in sentences(row.said):
                if _DECIDED.search(sentence) and not is_question(sentence) and len(keywords(sentence)) > 1:
                    text = f"{head} The user decided: {excerpt(sentence, 240)}"
                    yield Offer(DECISIONS, (0, row.number, sentence), text, 1.2 * age(row.number))
        if row.said or row.kind is Kind.REPLY:
            reply = "" if row.said else row.text


def agents_reasons(history: Sequence[Row], age: Ages, told: set[int], solved: Sequence[Offer]) -> Iterator[Offer]:
    """The agent's choices and diagnoses, each once. `told` holds the replies that are offered elsewhere."""
    quoted = "\n".join(offer.text for offer in solved)
    seen: list[set[str]] = []
    edited: list[str] = []  # By the calls that follow the reply in view.
    causes = replies = 0
    for row in reversed(history):
        if row.said:
            edited, causes = [], 0
        if row.tool and not row.tool.failed:
            edited = [*(split_path(change.path)[1] for change in row.tool.changes), *edited][:8]
        if row.kind is not Kind.REPLY or (replies := replies + 1) > MOST_REPLIES:
            continue
        for rank, (section, share, said) in enumerate(_best_reasons(row.text)):
            words = keywords(said)
            repeated = any(len(words & other) > 0.6 * len(words) for other in seen[-40:])
            if row.number in told or repeated or said.partition(" … ")[0][:200] in quoted:
                continue
            seen.append(words)
            text = f"- #{row.number} The agent {'found' if section == PROBLEMS else 'reasoned'}: {excerpt(said, 360)}"
            if section == PROBLEMS:
                # Within a turn, a later diagnosis usually corrects an earlier one.
                causes += 1
                share /= causes**1.5
                text += f"\n  then edited {', '.join(list(dict.fromkeys(edited))[:3])}" if edited else ""
            yield Offer(section, (0, row.number, str(rank)), text, share * age(row.number) / (1 + rank))
        edited = []


def problems(found: Sequence[Failure], age: Ages) -> Iterator[Offer]:
    """Each failure that was dealt with."""
    seen = set()
    for failure in reversed(found[-300:]):
        if failure.open or not (failure.passed or failure.edited) or failure.errors[0] in seen:
            continue
        seen.add(failure.errors[0])
        said = [list(filter(states, sentences(plain(row.text)))) for row in failure.replies] or [[]]
        first = next((part for part in said[0][:2] if not part.endswith(":") or width(part) > 60), "")
        cause = next((part for parts in said for part in parts if CAUSE.search(part)), first)
        lines = [failure.item, *[f"  the agent: {excerpt(cause, 260)}"] * bool(cause)]
        fix = [f"edited {', '.join(failure.edited)}"] if failure.edited else []
        lines.append("  then " + "; ".join(fix + [f"passed in #{failure.passed}"] * bool(failure.passed)))
        worth = (1.5 if failure.edited else 0.7) * (1 if failure.passed else 0.6) * age(failure.row.number)
        yield Offer(PROBLEMS, (0, failure.row.number, ""), "\n".join(lines), worth)


@lru_cache(maxsize=4_000)
def _best_reasons(reply: str) -> tuple[tuple[int, float, str], ...]:
    return tuple(sorted(_reasons(reply), key=lambda found: -found[1])[:3])


def _reasons(reply: str) -> Iterator[tuple[int, float, str]]:
    """A section, a worth and a passage that can be understood by itself."""
    if not (CAUSE.search(reply := plain(reply)) or CHOICE.search(reply) or _REASON.search(reply)):
        return
    lines = paragraphs(reply)
    for number, line in enumerate(lines):
        for index, sentence in enumerate(line):
            if CAUSE.search(sentence):
                section, share = PROBLEMS, 1.9
            elif CHOICE.search(sentence):
                section, share = DECISIONS, 1.9
            elif _REASON.search(sentence) and _OWN_ACT.search(sentence):
                section, share = DECISIONS, 1.2
            else:
                continue
            said = f"{line[index - 1]} {sentence}" if index and _LEANS_BACK.match(sentence) else sentence
            if width(said) < 70 or said.endswith((":", "：")):
                following = [*line[index + 1 :], *(later[0] for later in lines[number + 1 : number + 4])]
                following = following[: 3 if said.endswith((":", "：")) else 1]
                telling = (part for part in following if not (is_filler(part) or part.endswith((":", "："))))
                said = " … ".join([said, *telling])
            if states(said) and width(said) > 45:
                yield section, share, said

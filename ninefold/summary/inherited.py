"""Offers what an earlier summary says, where the history behind it is missing."""

import re
from collections.abc import Iterator, Sequence

from ninefold.compaction.edits import CITATION, slot
from ninefold.conversation.rows import Row
from ninefold.summary.facts.earlier import own_sections, unquoted
from ninefold.summary.facts.prose import quoted_start
from ninefold.summary.facts.rules import Rule
from ninefold.summary.material import NINE, NOTHING, SKIPPED
from ninefold.summary.page import ARCHITECTURE, CONSTRAINTS, DECISIONS, FILES, GOAL, PROBLEMS, STATE, WORDS, Offer

_EMPTY = (NOTHING, SKIPPED)
_PART = re.compile(r"\n(?=(?:#{1,3} |\**\d\. )\**[A-Z][^\n]{3,50}\n)")
_SECTIONS = {
    "concept|architect": ARCHITECTURE,
    "files": FILES,
    "decision": DECISIONS,
    "error|problem": PROBLEMS,
    "pending|current|next": STATE,
}


def inherited_constraints(summary: Row | None, rules: Sequence[Rule], pinned: Sequence[str]) -> Iterator[Offer]:
    """The pins and hand-written rules in a summary of ours. They last like the person's words."""
    known = {rule.item for rule in rules}
    for title, found in own_sections(summary).items():
        for index, item in enumerate(found):
            is_pin = "Pinned" in item[:20] and bool(unquoted(item))
            if summary and (title == "Constraints" or is_pin) and item not in _EMPTY and unquoted(item) not in pinned:
                text = _recited(item, summary)
                if text not in known:
                    yield Offer(CONSTRAINTS, (-1, index, ""), text)


def inherited(summary: Row | None) -> Iterator[Offer]:
    if summary is None:
        return
    own = {slot(title): found for title, found in own_sections(summary).items() if slot(title) in NINE}
    for title, found in own.items():
        section = NINE.index(title) + 1
        for index, item in enumerate(found if section not in (WORDS, CONSTRAINTS) else ()):
            if item in _EMPTY or "Pinned" in item[:20]:
                continue
            if section >= STATE:  # It was the state then, and is not now.
                text = re.sub(r"^(- #\d+ )(?:Earlier: )?", r"\1Earlier: ", _recited(item, summary))
                yield Offer(STATE, (10, section * 1_000 + index, ""), text, 0.5)
            else:
                yield Offer(section, (-1, index, ""), _recited(item, summary), 2.5 if section == FILES else 1)
    if own:
        return
    parts = _PART.split(summary.text[:200_000].rpartition("\nSummary:\n")[2])
    for index, part in enumerate(parts):
        title = part.partition("\n")[0].lower()
        section = next((section for cue, section in _SECTIONS.items() if re.search(cue, title)), GOAL)
        head = f"- #{summary.number} From an earlier summary, in the agent's words and not the user's:"
        for limit, worth in ((500, 2.5), (1_500, 1), (8_000, 0.4)):
            place = (10 if section == STATE else -1, index, "")
            yield Offer(section, place, f"{head}\n{quoted_start(part, limit)}", worth * (2 if section == GOAL else 1))


def _recited(item: str, summary: Row) -> str:
    """Its numbers were those of rows that are gone, so they now point at the summary."""
    lines = []
    for line in item.split("\n"):
        own, mark, quoted = line.partition("“")
        lines.append(line if line.startswith(">") else CITATION.sub(f"#{summary.number}", own) + mark + quoted)
    return "\n".join(lines)

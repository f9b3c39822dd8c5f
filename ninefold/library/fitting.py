"""When to compact by oneself, and how to leave enough room that it is not due again at once."""

from dataclasses import dataclass

from msgspec.structs import replace

from ninefold.compaction.assemble import new_rows
from ninefold.compaction.choices import Choices, Pin
from ninefold.compaction.compact import compact
from ninefold.compaction.draft import Options
from ninefold.conversation.history import Conversation
from ninefold.conversation.rows import Row
from ninefold.tokens.counter import counter_for

THRESHOLD = 0.95
SUMMARY_SHARE = 0.4  # Of the space under the line.
OFFLINE_SHARE = 0.75  # Of the summary's, where a model is to add its prose.
SMALLEST_SUMMARY = 400


@dataclass(frozen=True)
class Fit:
    options: Options
    room: int  # What the summary may take once a model has rewritten it.
    pin: Row | None = None  # The opening request, where a budget would push it out.


def fitting(conversation: Conversation, options: Options, choices: Choices, free: int, rewritten: bool) -> Fit:
    """`free` is the space under the line, less the overhead and whatever has to stay last.

    The default budget grows with the person's words, and in a small window those alone would come to fill it.
    """
    counter, room = counter_for(conversation.model), max(SMALLEST_SUMMARY, int(free * SUMMARY_SHARE))
    budget = int(room * OFFLINE_SHARE) if rewritten else room
    prompts = [row for row in choices.applied(conversation.history()) if row.said]
    if sum(counter.text(row.said) for row in prompts) <= budget:
        draft = compact(conversation, options, choices)
        if max(draft.budget if rewritten else 0, counter.rows(new_rows(draft))) <= budget:
            return Fit(options, draft.budget)
    opening = next(iter(prompts), None)
    wanted = opening and Pin.of(opening) not in choices.pins and counter.text(opening.said) <= budget // 2
    return Fit(replace(options, budget=budget), room, opening if wanted else None)

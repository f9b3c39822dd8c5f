"""Decides what becomes of each row of the context."""

from collections.abc import Mapping, Sequence

from ninefold.check.finding import Finding
from ninefold.compaction.choices import Choices
from ninefold.compaction.draft import Draft, Fate, Options
from ninefold.compaction.shorten import has_media, shortened
from ninefold.conversation.history import Conversation
from ninefold.conversation.messages import copied
from ninefold.conversation.rows import FROM_COMPACTION, Kind, Row
from ninefold.text import one_line, quote
from ninefold.tokens.counter import Counter

RECENT_CALLS = 5


def tail_fates(context: Sequence[Row], options: Options) -> dict[str, Fate]:
    """Keep the last turns, or everything from a chosen row on."""
    start = len(context)
    if options.keep_turns:
        prompts = [index for index, row in enumerate(context) if row.kind is Kind.PROMPT]
        start = prompts[-options.keep_turns :][0] if prompts else 0
    if options.upto is not None:
        later = (i for i, row in enumerate(context) if row.number >= options.upto and row.kind not in FROM_COMPACTION)
        start = min(start, next(later, start))
    return {row.id: Fate.KEPT for row in context[start:] if row.kind not in FROM_COMPACTION}


def trim_fates(context: Sequence[Row], choices: Choices, options: Options, counter: Counter) -> dict[str, Fate]:
    """Shorten old tool output: all but the last few calls, or oldest first until the context is under the budget."""
    fates = {row.id: Fate.KEPT for row in context}
    target = options.budget
    pinned = {pin.row for pin in choices.pins} | tail_fates(context, options).keys()
    calls = [row for row in context if row.tool and row.id not in pinned]
    notes = [row for row in context if row.kind is Kind.NOTE and not row.said and row.id not in pinned]
    size = counter.rows(copied(context))
    for row in calls[:-RECENT_CALLS] + (notes + calls[-RECENT_CALLS:] if target is not None else []):
        if target is not None and size <= target:
            break
        saving = counter.rows([row]) - counter.rows([shortened(row)])
        if saving > 0:
            fates[row.id] = Fate.SHORTENED
            size -= saving
    return fates


def settle(draft: Draft, conversation: Conversation, choices: Choices, defaults: Mapping[str, Fate]) -> None:
    """Lay the user's choices over the default fates, and note each cut that they make."""
    fates = {**defaults, **draft.chosen, **dict.fromkeys(choices.dropped, Fate.DROPPED)}
    applied = {row.id: row for row in choices.applied(conversation.context, conversation.rows)}
    if draft.options.template in ("trim", "repair"):
        made = (row for row in conversation.context if row.kind in FROM_COMPACTION and row.id not in choices.rewritten)
        if cleaned := [f"#{row.number}" for row in made if applied.get(row.id, row) is not row]:
            draft.notices.append(f"What dropped messages said is taken out of {', '.join(cleaned)}.")
    for row in conversation.context:
        fate = fates.get(row.id, Fate.SUMMARISED)
        if fate is Fate.SUMMARISED and draft.options.template != "trim":
            continue
        # Thinking is bound to the history before it, so it cannot be kept behind a changed one.
        fate = draft.fates[row.id] = Fate.DROPPED if row.kind is Kind.THINKING or fate is Fate.SUMMARISED else fate
        if fate is Fate.DROPPED:
            continue
        if (new := applied[row.id]) is not row:
            draft.texts[row.id] = new.tool.output if new.tool else new.text
        if has_media(row):
            draft.cuts.append(
                Finding("image", f"An image or document in #{row.number} is replaced by a note.", row.number)
            )
        if fate is Fate.SHORTENED and new.said not in shortened(new).whole and not new.tool:
            text = f"Your message is shortened: {one_line(new.said, 80)}"
            draft.cuts.append(Finding("shortened", text, row.number, 6, f"#{row.number}\n{quote(new.said)}"))

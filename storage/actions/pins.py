"""A line's pins in a draft that writes no summary of its own."""

from msgspec.structs import replace

from ninefold.compaction.assemble import assemble
from ninefold.compaction.choices import Choices, Pin
from ninefold.compaction.compact import section
from ninefold.compaction.draft import Draft, Fate
from ninefold.conversation import markup
from ninefold.conversation.history import Conversation
from ninefold.conversation.rows import Kind
from ninefold.summary.facts.words import pin_item
from ninefold.text import plural, squeeze


def carry_pins(draft: Draft, conversation: Conversation, choices: Choices) -> None:
    """For a trim or a repair: the summary that is already there gains the pins that the context lacks."""
    if not (missing := _missing(draft, conversation, choices)):
        return
    added = "\n".join(["\n\n## Pins", *map(pin_item, missing)])
    pins = plural(len(missing), "pin")
    summaries = [row for row in conversation.context if row.kind is Kind.SUMMARY and row.text]
    if draft.sections:
        (old,) = draft.sections
        draft.sections = [replace(section(old.title, old.generated + added, choices), author=old.author)]
    elif summaries and draft.fate(summaries[-1].id) is Fate.KEPT:
        text = draft.texts.get(summaries[-1].id, summaries[-1].text)
        grown = markup.unwrapped(text) + added
        draft.texts[summaries[-1].id] = markup.wrapped(markup.SUMMARY, grown) if markup.kind_of(text) else grown
    else:
        draft.notices.append(f"This trim has no summary to carry {pins} from outside the context; a compaction has.")
        return
    draft.notices.append(f"The summary gains {pins} that it lacked.")


def _missing(draft: Draft, conversation: Conversation, choices: Choices) -> list[Pin]:
    rows = assemble(draft, conversation) if choices.pins else []
    whole = {row.id for row in rows if draft.fate(row.id) is Fate.KEPT}
    text = squeeze("\n".join(row.text for row in rows if row.kind is Kind.SUMMARY))
    return [pin for pin in choices.pins if pin.row not in whole and squeeze(pin.text) not in text]

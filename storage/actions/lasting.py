"""Hand edits belong to the line: how they are remembered, and which of them a later draft gets."""

import re
from functools import partial

from msgspec.structs import replace

from ninefold.compaction.choices import Choices
from ninefold.compaction.compact import LEAD_IN
from ninefold.compaction.draft import Section
from ninefold.compaction.edits import RECORD, Edit, blocks, edits_between, holds, items, slots
from ninefold.compaction.parts import parts
from ninefold.compaction.traces import Traces
from ninefold.text import squeeze
from storage.session import Session

_FETCH = re.compile(r"(?<= show )\S+(?= --message)")


def remember(choices: Choices, session: Session, section: Section, previous: str) -> None:
    """Record the change from `previous` to the section's text."""
    _repoint(choices, session)
    texts = section.generated, section.text, previous
    if section.title != "Summary":
        _record(choices, section.title, *texts)
        return
    was, now, shown = (parts(text, section.generated) for text in texts)
    for title in was:
        if now[title] != shown[title]:
            _record(choices, title, was[title], now[title], shown[title])


def in_force(choices: Choices, session: Session) -> Choices:
    """Without what would bring a dropped message back. It returns if that message does."""
    result = replace(choices, edits=dict(choices.edits))
    written = [edit.new for edits in choices.edits.values() for edit in edits if edit.new]
    if written and choices.dropped:
        traces = Traces(written, session.conversation.rows, choices.dropped)
        # Only in an item that the summariser began is `#N` sure to be a message.
        for name, edits in choices.edits.items():
            result.edits[name] = [replace(e, new=(traces.item if e.old else traces.text)(e.new)) for e in edits]
    _repoint(result, session)
    return result


def keep_layout(new: Section, old: Section) -> None:
    """Edits are remembered item by item. Where the items are the same, so are the user's order and spacing."""
    if old.edited and sorted(map(squeeze, items(new.text))) == sorted(map(squeeze, items(old.text))):
        new.text = old.text


def _record(choices: Choices, title: str, generated: str, text: str, previous: str) -> None:
    name, *others = slots(title)
    borrowed = {squeeze(edit.new) for other in others for edit in choices.edits.get(other, ()) if edit.new}
    edits = edits_between(generated, text, previous, choices.edits.get(name, ()))
    choices.edits[name] = [edit for edit in edits if squeeze(edit.new) not in borrowed]
    for other in others:
        _share_deletions(choices, other, "" if other == RECORD else generated, text, previous)


def _share_deletions(choices: Choices, title: str, generated: str, text: str, previous: str) -> None:
    """What is deleted from a text that stands for several of the nine has to stay out of each."""
    after = set(map(squeeze, blocks(text)))
    edits = [edit for edit in choices.edits.get(title, ()) if not edit.old or squeeze(edit.old) not in after]
    edits = [Edit(e.old, "") if holds(previous, e.new) and not holds(text, e.new) else e for e in edits]
    known = after | {squeeze(edit.old) for edit in edits}
    edits += [Edit(item, "") for item in blocks(generated) if squeeze(item) not in known]
    choices.edits[title] = [edit for edit in edits if edit.old or edit.new]


def _repoint(choices: Choices, session: Session) -> None:
    """The lead-in names the session to fetch from, which is another one after each accept."""
    if edits := choices.edits.get(LEAD_IN):
        named = partial(_FETCH.sub, lambda _: session.id)
        choices.edits[LEAD_IN] = [replace(edit, old=named(edit.old), new=named(edit.new)) for edit in edits]

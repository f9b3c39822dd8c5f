"""Hand edits belong to the line: how they are remembered, and which of them a later draft gets."""

import re

from msgspec.structs import replace

from ninefold.compaction.choices import Choices
from ninefold.compaction.compact import LEAD_IN
from ninefold.compaction.draft import Section
from ninefold.compaction.edits import Edit, edits_between, items, slot
from ninefold.conversation.rows import Kind, Row
from ninefold.summary.material import NINE
from ninefold.text import squeeze
from storage.session import Session

_FETCH = re.compile(r"(?<= show )\S+(?= --message)")
_HEADING = re.compile(rf"(?m)^## \d\. ({'|'.join(NINE)})\n")


def remember(choices: Choices, session: Session, section: Section, previous: str) -> None:
    """Record the change from `previous` to the section's text."""
    _repoint(choices, session)
    name = slot(section.title)
    choices.edits[name] = edits_between(section.generated, section.text, previous, choices.edits.get(name, ()))
    if section.author == "agent":
        # A repair holds a whole summary of ours as one section. What it deletes has to stay out of all nine.
        was, now, shown = map(_parts, (section.generated, section.text, previous))
        for title in was.keys() - {name}:
            before, after = (set(map(squeeze, items(parts.get(title, "")))) for parts in (shown, now))
            edits = [edit for edit in choices.edits.get(title, ()) if squeeze(edit.old) not in after]
            edits = [replace(edit, new="") if squeeze(edit.new) in before - after else edit for edit in edits]
            edits += [Edit(item, "") for item in items(was[title]) if squeeze(item) not in after]
            choices.edits[title] = [edit for edit in dict.fromkeys(edits) if edit.old or edit.new]


def in_force(choices: Choices, session: Session) -> Choices:
    """Without the edits that would bring a dropped message back. They return if that message does."""
    gone = [row for row in session.conversation.rows if row.id in choices.dropped] if choices.dropped else []

    def cleaned(edit: Edit) -> Edit:
        (row,) = choices.applied([Row("", Kind.SUMMARY, edit.new, [])], gone)
        return replace(edit, new=row.text)

    result = replace(choices, edits={name: list(map(cleaned, edits)) for name, edits in choices.edits.items()})
    _repoint(result, session)
    return result


def keep_layout(new: Section, old: Section) -> None:
    """Edits are remembered item by item. Where the items are the same, so are the user's order and spacing."""
    if old.edited and sorted(map(squeeze, items(new.text))) == sorted(map(squeeze, items(old.text))):
        new.text = old.text


def _repoint(choices: Choices, session: Session) -> None:
    """The lead-in names the session to fetch from, which is another one after each accept."""
    if edits := choices.edits.get(LEAD_IN):
        id = session.id
        choices.edits[LEAD_IN] = [Edit(*(_FETCH.sub(lambda _: id, text) for text in (e.old, e.new))) for e in edits]


def _parts(summary: str) -> dict[str, str]:
    _, *parts = _HEADING.split(summary)
    return dict(zip(parts[::2], parts[1::2], strict=True))

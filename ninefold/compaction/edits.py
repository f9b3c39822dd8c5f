"""Hand edits, remembered item by item so that they can be made again in a later draft."""

import re
from collections.abc import Sequence

from msgspec import Struct

from ninefold.text import squeeze

CITATION = re.compile(r"(?<![\w&/])#(\d+)\b")
# The other templates' sections share their edits with the nearest of the nine.
_SLOTS = {
    "Working context": "Task goal",
    "Files modified": "File changes",
    "Key decisions": "Decisions",
    "Outstanding tasks": "Next steps",
    "Summary": "Current state",
}
_ITEM_START = re.compile(r"\n(?=[^\s>])")


class Edit(Struct, frozen=True):
    old: str  # Empty for an addition.
    new: str  # Empty for a deletion.


def slot(title: str) -> str:
    return _SLOTS.get(title, title)


def items(text: str) -> list[str]:
    """Each unindented line with the indented, quoted and blank lines under it. Joined by newlines, they are `text`."""
    return _ITEM_START.split(text) if text.strip() else []


def edits_between(generated: str, text: str, previous: str = "", earlier: Sequence[Edit] = ()) -> list[Edit]:
    """What turns `generated` into `text`, with the `earlier` edits that the change from `previous` leaves standing."""
    before, after = items(generated), items(text)
    was, now = set(map(squeeze, before)), set(map(squeeze, after))
    removed = [item for item in before if squeeze(item) not in now]
    edits = []
    for item in after:
        if squeeze(item) not in was:
            old = next((other for other in removed if _cites(other) == _cites(item) and _alike(other, item, 60)), "")
            removed = [other for other in removed if other is not old]
            edits.append(Edit(old, item))
    shown = set(map(squeeze, items(previous)))
    for edit in earlier:
        old, new = squeeze(edit.old), squeeze(edit.new)
        # Text stays the user's if it was written in another draft, or if the summariser happens to write the same.
        if new and (new not in shown | now or new in was & now):
            edits.append(edit)
        elif old and (old not in was | now or old in shown & now):
            edits.append(Edit(edit.old, ""))
    return list(dict.fromkeys(edits + [Edit(item, "") for item in removed]))


def with_edits(generated: str, edits: Sequence[Edit]) -> str:
    if not edits:
        return generated
    exact = {squeeze(edit.old): edit for edit in reversed(edits) if edit.old}
    result: list[str] = []
    for item in items(generated):
        # A later draft may word or cut the same item a little differently.
        similar = (e for e in edits if e.old and _cites(e.old) == _cites(item) != "" and _alike(e.old, item, 85))
        edit = exact.get(squeeze(item)) or next(similar, None)
        if edit is None:
            result.append(item)
        elif edit.new and edit.new not in result:
            result.append(edit.new)
    present = set(map(squeeze, result))
    return "\n".join(result + [edit.new for edit in edits if edit.new and squeeze(edit.new) not in present])


def _cites(item: str) -> str:
    found = CITATION.search(item)
    return found[1] if found else ""


def _alike(one: str, other: str, score: int) -> bool:
    from rapidfuzz import fuzz  # Slow to load, and every command imports this module.

    shorter = min(len(one), len(other), 400)
    return fuzz.ratio(one[:shorter], other[:shorter]) >= score

"""Hand edits, remembered item by item so that they can be made again in a later draft."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ninefold.text import squeeze

CITATION = re.compile(r"(?<![\w&/])#(\d+)\b")
RECORD = "All user instructions"
DATED = "Edited by the user in an earlier summary, and possibly out of date:"
# The other templates' sections share their edits with those of the nine that they stand for, the nearest first.
_SLOTS = {
    "Working context": ("Task goal", "Architecture", RECORD),
    "Files modified": ("File changes",),
    "Key decisions": ("Decisions", "Constraints", "Problems solved"),
    "Outstanding tasks": ("Next steps",),
    "Summary": ("Current state",),
}
_ITEM_START = re.compile(r"\n(?=[^\s>])")
_OPENING_CITATION = re.compile(r"(?:- )?#(\d+)\b")
_QUOTED = re.compile(r"(?:“|\n> )([^”]{1,200})")


class Edit(Struct, frozen=True):
    old: str  # Empty for an addition.
    new: str  # Empty for a deletion.
    follows: bool = False  # It was written straight under the edit before it, and stays there.


def slots(title: str) -> tuple[str, ...]:
    return _SLOTS.get(title, (title,))


def slot(title: str) -> str:
    return slots(title)[0]


def edits_for(title: str, edits: Mapping[str, Sequence[Edit]]) -> list[Edit]:
    """A template without the record has none of its items to change, but keeps what the user wrote there."""
    return [
        replace(edit, old="") if name == RECORD != title else edit
        for name in slots(title)
        for edit in edits.get(name, ())
    ]


def items(text: str) -> list[str]:
    """Each unindented line with the indented, quoted and blank lines under it. Joined by newlines, they are `text`."""
    return _ITEM_START.split(text) if text.strip() else []


def blocks(text: str) -> list[str]:
    """The items, with each table and each fenced block as one: their lines mean nothing apart."""
    parts, groups = items(text), list[list[str]]()
    fences = [at for at, part in enumerate(parts) if part.startswith(("```", "~~~"))]
    fenced = {at for start, end in zip(fences[::2], fences[1::2], strict=False) for at in range(start + 1, end + 1)}
    for at, part in enumerate(parts):
        if at in fenced or (at and part.startswith("|") and parts[at - 1].startswith("|")):
            groups[-1].append(part)
        else:
            groups.append([part])
    return ["\n".join(group) for group in groups]


def source_of(item: str) -> int:
    """The row that an item of ours is about. A `#N` further on may be anything, such as an issue."""
    found = _OPENING_CITATION.match(item[:12])
    return int(found[1]) if found else 0


def holds(text: str, passage: str) -> bool:
    """Whether `text` has the whole lines of `passage`, whatever their spacing."""
    lines, wanted = ("\n".join(filter(None, map(squeeze, part.split("\n")))) for part in (text, passage))
    return f"\n{wanted}\n" in f"\n{lines}\n"


def edits_between(generated: str, text: str, previous: str = "", earlier: Sequence[Edit] = ()) -> list[Edit]:
    """What turns `generated` into `text`, with the `earlier` edits that the change from `previous` leaves standing."""
    before = blocks(generated)
    after = list(_authored(blocks(text), before))
    was, now = set(map(squeeze, before)), {squeeze(item) for item, _ in after}
    untouched = {item.strip("\n") for item, own in after if not own}
    removed = [item for item in before if item.strip() and item.strip("\n") not in untouched]
    edits, follows = [], False
    for item, own in after:
        if own:
            old = next((other for other in removed if _cites(other) == _cites(item) and _alike(other, item, 60)), "")
            removed = [other for other in removed if other is not old]
            edits.append(Edit(old, item, follows))
        follows = own
    shown = set(map(squeeze, blocks(previous)))
    for edit in earlier:
        old, new = squeeze(edit.old), squeeze(edit.new)
        # Text stays the user's if it was written in another draft, or if the summariser happens to write the same.
        elsewhere = new not in shown | now and not holds(previous, edit.new) if new else False
        if elsewhere or (new and edit.new.strip("\n") in untouched):
            edits.append(edit)
        elif old and (old not in was | now or old in shown & now):
            removed.append(edit.old)
    return edits + [Edit(item, "") for item in dict.fromkeys(removed)]


def with_edits(generated: str, edits: Sequence[Edit], dates: bool = False) -> str:
    """`dates` is for a section that tells how things stand, where a reworded item can outlive its truth."""
    if not edits:
        return generated
    parts = blocks(generated)
    keys = list(map(squeeze, parts))
    places = {key: at for at, key in reversed(list(enumerate(keys)))}
    olds = {squeeze(edit.old) for edit in edits if edit.old}
    # A later draft may word or cut the same item a little differently.
    reworded = {
        edit.old: [at for at, part in enumerate(parts) if _is_same(edit.old, part)]
        for edit in edits
        if _cites(edit.old) and squeeze(edit.old) not in places
    }
    gone = {at for at, key in enumerate(keys) if key in olds}.union(*reworded.values())
    standing = {at: [] if at in gone else [part] for at, part in enumerate(parts)}
    rest = "\n".join(part for at, part in enumerate(parts) if at not in gone)
    cited = {key for at, key in enumerate(keys) if at not in gone and source_of(parts[at])}
    added, dated = list[str](), list[str]()
    for run in _runs(edits):
        text = "\n".join(edit.new for edit in run if squeeze(edit.new) not in cited)
        if not text or (text in rest and holds(rest, text)):
            continue
        changed = [edit.old for edit in run if edit.old]
        exact = [places[squeeze(old)] for old in changed if squeeze(old) in places]
        if dates and len(exact) < len(changed):
            dated.append(text)
        elif found := exact or [at for old in changed for at in reworded.get(old, ())]:
            standing[found[0]].append(text)
        else:
            added.append(text)
    result = [part for group in standing.values() for part in group]
    for text in [*added, *[DATED] * bool(dated), *dated]:
        # A blank line keeps it from passing for a part of the item above.
        result.append(f"\n{text}" if result and text[0] in " \t>" else text)
    return "\n".join(result)


def _authored(parts: Sequence[str], generated: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """Each item of an edited text, and whether the user wrote it. Blank lines before their text belong to it."""
    unused = Counter(item.strip("\n") for item in generated)
    gap = ""
    for part in parts:
        item = part.strip("\n") if unused[part.strip("\n")] else part.partition("\n\n")[0]
        if item.strip() and unused[item]:
            unused[item] -= 1
            yield item, False
            part, gap = part.partition(item)[2], ""
            if not part:
                continue
            part = part[1:]
        if part.strip():
            yield gap + part, True
        gap = "" if part.strip() else f"{gap}{part}\n"


def _runs(edits: Sequence[Edit]) -> list[list[Edit]]:
    runs: list[list[Edit]] = []
    for edit in edits:
        if edit.new and edit.follows and runs:
            runs[-1].append(edit)
        elif edit.new:
            runs.append([edit])
    return runs


def _is_same(old: str, item: str) -> bool:
    """Whether two items say the same about one row, under whatever label."""
    if _cites(old) != _cites(item):
        return False
    one, other = (squeeze(found[1]).rstrip("…")[:60] if (found := _QUOTED.search(i)) else "" for i in (old, item))
    return one == other != "" or _alike(old, item, 85)


def _cites(item: str) -> str:
    found = CITATION.search(item) if "#" in item else None
    return found[1] if found else ""


def _alike(one: str, other: str, score: int) -> bool:
    from rapidfuzz import fuzz  # Slow to load, and every command imports this module.

    shorter = min(len(one), len(other), 400)
    return fuzz.ratio(one[:shorter], other[:shorter]) >= score

"""A repair holds a whole summary as one text. If it is one of ours, each edit belongs to the section that it is in."""

import re
from collections.abc import Mapping, Sequence

from ninefold.compaction.edits import Edit, edits_for, holds, slot, with_edits
from ninefold.summary.material import BRIEF, NINE

REST = slot("Summary")  # It also takes what is under no heading.
_HEADING = re.compile(rf"(?m)^(## (?:\d\. )?({'|'.join([*NINE, *BRIEF])}))$\n?")


def parts(summary: str, generated: str) -> dict[str, str]:
    """The text under each of the headings that `generated` has."""
    found: dict[str, list[str]] = {title: [] for title in [REST, *(title for _, title in _HEADING.findall(generated))]}
    top, *rest = _HEADING.split(summary)
    found[REST].append(top)
    if len(found) == 1:
        return {REST: summary}
    for title, body in zip(rest[1::3], rest[2::3], strict=True):
        found[title if title in found else REST].append(body)
    return {title: "\n".join(filter(None, (body.rstrip("\n") for body in bodies))) for title, bodies in found.items()}


def edited(generated: str, edits: Mapping[str, Sequence[Edit]]) -> str:
    """The summary with each section's edits under its heading."""
    top, *rest = _HEADING.split(generated)
    waiting = {title: edits_for(title, edits) for title in rest[1::3]}
    above = [edit for edit in edits_for(REST, edits) if REST not in waiting or (edit.old and holds(top, edit.old))]
    waiting[REST] = [edit for edit in edits_for(REST, edits) if edit not in above]
    if not rest:
        return with_edits(generated, above)
    sections = zip(rest[::3], rest[1::3], rest[2::3], strict=True)
    below = (f"{heading}\n{_within(body, waiting.pop(title, []))}" for heading, title, body in sections)
    return _within(top, above) + "".join(below)


def _within(body: str, edits: Sequence[Edit]) -> str:
    """The blank lines before the next heading stay last."""
    text = body.rstrip("\n")
    changed = with_edits(text, edits)
    return body if changed == text else changed.rstrip("\n") + (body[len(text) :] or "\n")

"""The files that a patch changes, from the patch itself or from the event that reports it."""

import re

from ninefold.conversation.rows import Change
from storage.formats.codex.rollout import Json, text
from storage.formats.codex.shell import absolute

_FILE = re.compile(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n?(?:\*\*\* Move to: (.+)\n?)?")
_HUNK = re.compile(r"(?m)^@@.*\n?")


def from_patch(patch: str, folder: str) -> list[Change]:
    pieces = _FILE.split(patch.partition("\n*** End Patch")[0])[1:]
    changes = []
    for verb, path, moved, body in zip(*(pieces[start::4] for start in range(4)), strict=True):
        content = _side(body, "+") if verb == "Add" else body
        changes += _changes(verb.lower(), path.strip(), (moved or "").strip(), content, folder)
    return changes


def from_event(changed: Json, folder: str) -> list[Change]:
    changes = []
    for path, change in changed.items():
        content = text(change, "unified_diff") or text(change, "content")
        changes += _changes(text(change, "type"), path, text(change, "move_path"), content, folder)
    return changes


def _changes(verb: str, path: str, moved: str, content: str, folder: str) -> list[Change]:
    path = absolute(path, folder)
    if verb == "add":
        return [Change(path, "created", new=content)]
    if verb == "delete":
        return [Change(path, "deleted")]
    target = absolute(moved, folder) if moved else path
    edits = [Change(target, "edited", _side(hunk, " -"), _side(hunk, " +")) for hunk in _HUNK.split(content) if hunk]
    return [Change(path, "deleted")] * (target != path) + (edits or [Change(target, "edited")])


def _side(hunk: str, signs: str) -> str:
    return "\n".join(line[1:] for line in hunk.removesuffix("\n").split("\n") if line[:1] in signs)

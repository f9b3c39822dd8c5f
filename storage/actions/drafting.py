"""Drafts the next context of a stored session, afresh or again."""

from msgspec.structs import replace

from ninefold.compaction.choices import Choices
from ninefold.compaction.compact import compact, section
from ninefold.compaction.draft import OFFLINE, Draft, Fate, Options
from ninefold.text import well_formed
from storage.actions import lasting
from storage.actions.line import based
from storage.actions.pins import carry_pins
from storage.actions.surround import surroundings_of
from storage.session import Session
from storage.store.work import SavedDraft
from storage.workspace import Workspace

HEADROOM = 0.85


def drafted(
    workspace: Workspace,
    session: Session,
    saved: SavedDraft,
    options: Options,
    choices: Choices,
    chosen: dict[str, Fate],
) -> Draft:
    surroundings = surroundings_of(session, choices, saved.project)
    conversation = based(workspace, session, saved.basis)
    draft = compact(conversation, replace(options, focus=well_formed(options.focus)), choices, surroundings, chosen)
    # Going back restores a context as it was.
    if options.template in ("trim", "repair") and not (saved.basis.undo or saved.basis.reverse):
        carry_pins(draft, conversation, choices)
    return draft


def redrafted(
    workspace: Workspace,
    session: Session,
    saved: SavedDraft,
    choices: Choices,
    options: Options,
    chosen: dict[str, Fate],
) -> tuple[Draft, str]:
    """The new draft, and a label if the present one is worth keeping as a version."""
    old, choices = saved.draft, lasting.in_force(choices, session)
    new = drafted(workspace, session, saved, options, choices, chosen)
    written = {item.title: item for item in old.sections if item.author not in (OFFLINE, "agent")}
    # A model's text is worth keeping only while it covers the same history, and nothing that is now dropped.
    holds = new.fingerprint == old.fingerprint and new.choices == old.choices
    for index, item in enumerate(new.sections):
        if holds and (earlier := written.get(item.title)):
            new.sections[index] = replace(section(item.title, earlier.generated, choices), author=earlier.author)
    if written and not holds:
        new.notices.append("The model's text was for another history, so the offline text is back.")
    for item, earlier in zip(new.editable, old.editable, strict=False):
        lasting.keep_layout(item, earlier)
    switched_off = {item.key for item in old.attachments if not item.enabled}
    new.attachments = [replace(item, enabled=item.key not in switched_off) for item in new.attachments]
    return new, "before refreshing" if new.fingerprint != old.fingerprint or (written and not holds) else ""


def fitting_budget(session: Session) -> int:
    """For the history. A context trimmed to the very line would be compacted again after one turn."""
    return max(1, int(session.limits.compact_at * HEADROOM) - session.meter.overhead)

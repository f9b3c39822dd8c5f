"""Puts a model's text into a draft. The pins, the hand edits and the budget still hold."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from ninefold.compaction import attachments
from ninefold.compaction.assemble import new_rows
from ninefold.compaction.compact import ATTACHMENT_SHARE, section, summarised_history
from ninefold.compaction.draft import OFFLINE, Attachment, Draft, Section
from ninefold.compaction.edits import items
from ninefold.compaction.files import recent_files
from ninefold.compaction.preview import Preview
from ninefold.compaction.surroundings import open_todos, standing_context
from ninefold.conversation.secrets import without_secrets
from ninefold.errors import NinefoldError
from ninefold.summary.material import SKIPPED
from ninefold.tokens.counter import Counter, counter_for

SECTION_FLOOR = 100  # Tokens. A default budget that the person's words have filled grows by this much a section.
SMALLEST_SECTION = 15
_FIRST_SERVED = ("Current state", "Next steps", "Outstanding tasks")
_PIN = re.compile(r"- (?:#\d+ )?Pinned(?:,| note)")
_LIKE_A_PIN = re.compile(r"(?i)[\W\d_]{0,20}Pinned(?:,| note)")
_SKIPPED = "The budget left no room for: "


def room_for(preview: Preview, titles: Sequence[str]) -> int:
    """The tokens that a model's text for these sections may take."""
    draft, counter = preview.draft, counter_for(preview.conversation.model)
    bare = _with_texts(preview, dict.fromkeys(titles, ""), "")
    free = draft.budget - counter.rows(new_rows(replace(bare, attachments=[])))
    reserved = min(attachments.cost(draft.attachments, counter), int(draft.budget * ATTACHMENT_SHARE))
    floor = SECTION_FLOOR * len(titles)
    if draft.options.budget and free < SMALLEST_SECTION * len(titles):
        raise NinefoldError(f"The budget of {draft.budget:,} tokens leaves no room for a model's text.", "Raise it.")
    return max(free - reserved, min(free, floor) if draft.options.budget else floor)


def merged(preview: Preview, texts: Mapping[str, str], author: str) -> Draft:
    """A new draft. A section whose text is empty stays as it was, with a note."""
    counter = counter_for(preview.conversation.model)
    written = {title: text for title, text in texts.items() if text}
    cut = fitted(written, room_for(preview, list(written)) - 2 * len(written), counter)
    draft = _with_texts(preview, cut, author)
    for item in draft.sections:
        if item.title in texts and item.title not in written:
            whose = "offline" if item.author == OFFLINE else "earlier"
            item.note = f"The model left this section out, so it keeps its {whose} text."
        elif cut.get(item.title) != written.get(item.title):
            item.note = "The model's text was cut to fit the budget."
    skipped = ", ".join(item.title for item in draft.sections if item.generated == SKIPPED)
    draft.notices = [notice for notice in draft.notices if not notice.startswith(_SKIPPED)]
    draft.notices += [f"{_SKIPPED}{skipped}."] * bool(skipped)
    used = counter.rows(new_rows(replace(draft, attachments=[])))
    if used + attachments.cost(draft.attachments, counter) > draft.budget:
        draft.attachments = _attachments(preview, draft.budget - used, counter)
    if used > draft.budget and not draft.options.budget:
        notices = [notice for notice in draft.notices if not notice.startswith("The budget grew")]
        draft.notices = [*notices, f"The budget grew to ~{used:,} tokens to hold the summary beside your words."]
        draft.budget = used
    return draft


def _head(text: str, room: int, counter: Counter) -> str:
    """The first items of `text` that fit in `room` tokens, or else the start of the first."""
    if counter.text(text) <= room:
        return text
    parts = items(text)
    if count := bisect_right(range(1, len(parts)), room, key=lambda count: counter.text("\n".join(parts[:count]))):
        return "\n".join(parts[:count]).rstrip()
    length = bisect_right(range(1, len(text)), room, key=lambda length: counter.text(f"{text[:length]}…"))
    return f"{text[:length]}…" if length else ""


def fitted(texts: Mapping[str, str], room: int, counter: Counter) -> dict[str, str]:
    """The short sections go first, so that what they leave is shared among the long."""
    weights = {title: 2 if title in _FIRST_SERVED else 1 for title in texts}
    cut = {}
    for title in sorted(texts, key=lambda title: counter.text(texts[title]) / weights[title]):
        cut[title] = _head(texts[title], room * weights[title] // sum(weights.values()), counter)
        room -= counter.text(cut[title])
        del weights[title]
    return cut


def _with_texts(preview: Preview, texts: Mapping[str, str], author: str) -> Draft:
    def rewritten(old: Section) -> Section:
        # A model can neither alter a pin nor make one up.
        pins = [item for item in items(old.generated) if _PIN.match(item)]
        prose = [item for item in items(texts[old.title]) if not _LIKE_A_PIN.match(item)]
        if pins and prose and prose[0].startswith((">", " ")):  # It would read as more of the last pin.
            prose[0] = f"- {prose[0].lstrip('> ')}"
        return replace(section(old.title, "\n".join(pins + prose), preview.choices), author=author)

    draft = preview.draft
    sections = [rewritten(old) if old.title in texts else replace(old) for old in draft.sections]
    return replace(draft, sections=sections, notices=list(draft.notices))


def _attachments(preview: Preview, room: int, counter: Counter) -> list[Attachment]:
    """Cut again to the space that is left. Those that the user switched off stay off."""
    conversation, surroundings = preview.conversation, preview.surroundings
    everything = without_secrets(preview.choices.applied(conversation.history()))
    history = summarised_history(preview.draft, conversation, preview.choices)
    standing = standing_context(history, open_todos(everything, surroundings), surroundings.plan)
    files = recent_files(everything, conversation.project, surroundings.project) if surroundings.project else []
    on = {item.key for item in preview.draft.attachments if item.enabled}
    files, standing = [file for file in files if file.attachment.key in on], [s for s in standing if s.key in on]
    cut = {item.key: item for item in attachments.fitted(files, standing, room, counter)}
    return [cut.get(item.key, item) for item in preview.draft.attachments if item.key in cut or not item.enabled]

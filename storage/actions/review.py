"""Opens a draft, and does everything that the user can do to it before accepting."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ninefold.check.finding import Finding
from ninefold.compaction.draft import Draft, Fate, Options, Section
from ninefold.compaction.edits import slot
from ninefold.compaction.files import has_changed
from ninefold.compaction.preview import Preview
from ninefold.conversation.rows import Kind, Row
from ninefold.errors import NinefoldError
from ninefold.summary.material import NINE
from ninefold.text import well_formed
from ninefold.tokens.meter import measure
from storage.actions import choose, lasting
from storage.actions.dismiss import dismiss
from storage.actions.drafting import drafted, redrafted
from storage.actions.line import based
from storage.actions.load import in_unicode, keep_session, load_session
from storage.actions.surround import recorded_project, surroundings_of
from storage.session import Session
from storage.store import operations, work
from storage.store.work import Basis, SavedDraft
from storage.workspace import Workspace

PRESENT = Basis()
_CITING = re.compile(r"(?m)^(?:- )?#(\d{1,9})\b")


class Review:
    """A saved draft, open against its session."""

    def __init__(self, workspace: Workspace, session: Session, saved: SavedDraft) -> None:
        self.workspace, self.session, self.saved = workspace, session, saved
        self._stored_texts: list[str] = []
        self._look()

    @property
    def id(self) -> str:
        return self.saved.id

    @property
    def draft(self) -> Draft:
        return self.saved.draft

    @property
    def unread_project(self) -> Path | None:
        """The folder that files would be attached from, if the user confirmed it."""
        options = self.draft.options
        wanted = options.template == "nine" and options.attachments and not self.preview.surroundings.project
        project = recorded_project(self.session) if wanted else None
        return project if project and os.path.isdir(project) else None  # noqa: PTH112

    @property
    def overflows(self) -> bool:
        return self.preview.after.total >= self.session.limits.compact_at

    @property
    def notices(self) -> list[str]:
        too_large = "This draft is past the auto-compact line, so the agent would compact it again at once."
        return self.preview.notices + [too_large] * self.overflows

    def staleness(self) -> str:
        """What has changed since the draft was made, if anything."""
        preview, project = self.preview, self.preview.surroundings.project
        if preview.conversation.fingerprint() != self.draft.fingerprint:
            return "the conversation has moved on"
        if choose.choices_in(self.workspace, self.session).fingerprint() != self.draft.choices:
            return "its pins or drops have changed"
        files = [item for item in self.draft.attachments if item.kind == "file" and item.enabled]
        return next((f"{item.name} has changed" for item in files if project and has_changed(item, project)), "")

    def section(self, number: int) -> Section:
        """0 is the lead-in."""
        sections = self.draft.editable
        if not 0 <= number < len(sections):
            step = f"Choose 1 to {len(sections) - 1}, or 0 for the lead-in." if sections else "A trim has no summary."
            raise NinefoldError(f"This draft has no section {number}.", step)
        return sections[number]

    def type(self, number: int, text: str) -> None:
        """Change a section in memory. `save` stores it."""
        self.section(number).text = well_formed(text)

    def edit(self, number: int, text: str) -> None:
        self.type(number, text)
        self.save()

    def save(self) -> None:
        """Store the draft, and remember its hand edits for later drafts of the line."""
        store, sections = self.workspace.store, self.draft.editable
        texts = [item.text for item in sections]
        with work.changing_choices(store, self.session.line) as choices:
            for item, previous in zip(sections, self._stored_texts, strict=True):
                if item.text != previous:
                    lasting.remember(choices, self.session, item, previous)
            stored = work.stored_draft(store, self.id)
            if stored and [item.text for item in stored.draft.editable] not in (self._stored_texts, texts):
                work.keep_version(store, stored, "as edited elsewhere")
            work.save_draft(store, self.saved)
        self._stored_texts = texts

    def switch_attachment(self, key: str, enabled: bool) -> None:
        for attachment in self.draft.attachments:
            attachment.enabled = enabled if attachment.key == key else attachment.enabled
        self.save()

    def reset(self, number: int) -> None:
        """Take back every hand edit to a section. The draft as it is stays available as a version."""
        if self.section(number).edited:
            self.save()
            work.keep_version(self.workspace.store, self.saved, "before resetting a section")
            self.edit(number, self.section(number).generated)

    def section_of(self, finding: Finding) -> int:
        titles, wanted = [slot(item.title) for item in self.draft.editable], NINE[finding.section - 1]
        return titles.index(wanted) if finding.section and wanted in titles else 1

    def put_back(self, finding: Finding) -> None:
        """Add what is lost to its section, in the order of the conversation, because later instructions win."""
        number = self.section_of(finding)
        text = self.section(number).text
        if f"\n{finding.restore}\n" not in f"\n{text}\n":
            later = (found.start() for found in _CITING.finditer(text) if 0 < finding.number < int(found[1]))
            at = next(later, len(text))
            self.edit(number, "\n".join(filter(None, [text[:at].rstrip(), finding.restore, text[at:]])))

    def dismiss(self, finding: Finding) -> None:
        dismiss(self.workspace, self.session, finding)
        self.preview.choices.dismissed.add(finding.key)

    def decide(self, rows: Sequence[Row], fate: Fate) -> None:
        self.save()
        ids, dropped = {row.id for row in rows}, fate is Fate.DROPPED
        if dropped and self.draft.options.template == "repair" and any(row.kind is Kind.SUMMARY for row in rows):
            raise NinefoldError("A repair cannot drop the summary that it edits.", "Edit its text, or replace it.")
        chosen = {id: other for id, other in self.draft.chosen.items() if id not in ids}
        choices = choose.choices_in(self.workspace, self.session)
        choose.mark_dropped(choices, self.session, rows, dropped)
        # Drafting is slow, so it comes before the one transaction.
        chosen |= dict.fromkeys(() if dropped else ids, fate)
        new, label = redrafted(self.workspace, self.session, self.saved, choices, self.draft.options, chosen)
        with self.workspace.store.write():
            choose.drop(self.workspace, self.session, rows, dropped)
            self._store(new, label)
        self._look()

    def refresh(self, options: Options | None = None, session: Session | None = None) -> None:
        """Draft again from the session, pins and drops as they are now. Hand edits are kept."""
        self.save()
        self.session = session or self.session
        choices = choose.choices_in(self.workspace, self.session)
        options = options or self.draft.options
        self.adopt(*redrafted(self.workspace, self.session, self.saved, choices, options, self.draft.chosen))

    def adopt(self, draft: Draft, label: str = "") -> None:
        """Put another draft in this one's place. With a label, the present one stays available as a version."""
        self._store(draft, label)
        self._look()

    def restore(self, version: Draft) -> None:
        """Go back to an earlier version. Its hand edits are then the ones that last."""
        self.save()
        replaced = {item.title: item.text for item in self.draft.editable}
        self.adopt(version, "before restoring a version")
        self._stored_texts = [replaced.get(item.title, item.generated) for item in self.draft.editable]
        self.save()

    def _store(self, draft: Draft, label: str) -> None:
        copy = msgspec.convert(msgspec.to_builtins(draft), Draft)
        with self.workspace.store.write():
            if label:
                work.keep_version(self.workspace.store, self.saved, label)
            work.save_draft(self.workspace.store, replace(self.saved, draft=copy))
        self.saved.draft = copy

    def _look(self) -> None:
        conversation = based(self.workspace, self.session, self.saved.basis)
        choices = choose.choices_in(self.workspace, self.session)
        before = self.session.meter if conversation is self.session.conversation else measure(conversation)
        surroundings = surroundings_of(self.session, choices, self.saved.project)
        self.preview = Preview(self.draft, conversation, choices, surroundings, before)
        self._stored_texts = [item.text for item in self.draft.editable]


def start_review(
    workspace: Workspace, session: Session, options: Options, project: Path | None = None, basis: Basis = PRESENT
) -> Review:
    """Make and save a new offline draft. `project` is a folder from which the user allows files to be read."""
    if options.budget is None and options.template in ("nine", "brief"):
        options = replace(options, budget=workspace.config.budget)
    allowed = in_unicode(str(project.resolve())) if project else ""
    saved = SavedDraft(os.urandom(4).hex(), session.line, str(session.path), Draft(options, "", ""), basis, allowed)
    choices = lasting.in_force(choose.choices_in(workspace, session), session)
    saved.draft = drafted(workspace, session, saved, options, choices, {})
    keep_session(workspace, session)
    work.save_draft(workspace.store, saved)
    return Review(workspace, session, saved)


def open_review(workspace: Workspace, name: str) -> Review:
    saved = work.find_draft(workspace.store, name)
    return Review(workspace, load_session(workspace, Path(saved.path)), saved)


def latest_review(workspace: Workspace, session: Session, template: str) -> Review | None:
    """The session's latest draft of this template that was not accepted."""
    accepted = {operation.draft for operation in operations.of_line(workspace.store, session.line)}
    wanted = ("nine", "brief") if template == "nine" else (template,)
    for saved in work.drafts_of(workspace.store, str(session.path)):
        if saved.draft.options.template in wanted and saved.basis == PRESENT and saved.id not in accepted:
            return Review(workspace, session, saved)
    return None


def continue_review(workspace: Workspace, session: Session, options: Options) -> Review:
    """The latest draft, brought up to date; or else a new one."""
    review = latest_review(workspace, session, options.template)
    if review and review.staleness():
        review.refresh()
    return review or start_review(workspace, session, options)

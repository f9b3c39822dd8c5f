"""A draft beside the history that it replaces: read it, edit it, check it, accept it."""

from collections.abc import Callable
from functools import partial

from textual.app import ComposeResult

from ninefold.compaction.draft import Attachment, Section
from ninefold.errors import NinefoldError
from ninefold.tokens.weight import wasted_reads
from storage.actions.accept import StaleDraft, accept
from storage.actions.line import line_notices
from storage.actions.load import load_session
from storage.actions.move import Outcome
from storage.actions.review import Review
from storage.session import Session
from tui.app.deciding import DecidingPage
from tui.app.dialogs.dialog import Confirm
from tui.app.keys import key
from tui.app.review import options
from tui.app.review.diff import Diff
from tui.app.review.findings import FindingList, Findings
from tui.app.review.look import Look, look_at, title_of
from tui.app.review.sections import Sections
from tui.app.session.heading import banner
from tui.app.widgets.budget import comparison
from tui.app.widgets.editor import SAVE_EVERY
from tui.app.widgets.key_bar import KeyBar
from tui.app.widgets.line_list import LineList
from tui.app.widgets.lines import Lines, notices
from tui.app.widgets.message_list import Marks
from tui.app.widgets.tabs import TAB_KEYS, TabRow

DIFF, SECTIONS, CHECK = range(3)


class ReviewScreen(DecidingPage):
    HELP = (
        "A draft of the next context. It is saved as you go, and the session is untouched until you accept.\n\n"
        "**Diff** marks each message `=` kept, `~` summarised, `<` shortened or `-` dropped; moving on one side shows "
        "its counterpart on the other. **Sections** edits the summary, and your edits carry into later compactions. "
        "**Check** lists what the summary lost or made up."
    )
    CSS_PATH = "screen.tcss"
    AUTO_FOCUS = "MessageList"
    BINDINGS = [
        key("a", "accept", "accept", "Write this draft as a new session for the agent to resume"),
        key("e", "edit", "edit", "Edit the section at the cursor"),
        key("r", "rewrite", "rewrite with Claude", "Have Claude rewrite the summary; you see where it goes first"),
        key("R", "rewrite_section", "rewrite section", "Have Claude rewrite one section, with an instruction", False),
        key("o", "options", "options", "Set the budget, the turns to keep, the focus and the template"),
        key("ctrl+r", "reset_section", "reset", "Take back all your edits to this section"),
        key("V", "versions", "versions", "Compare with, or go back to, an earlier version"),
        key("F", "read_project", "attach files", "Allow files to be read from this session's project", show=False),
        *TAB_KEYS,
    ]

    def __init__(self, review: Review, section: int | None = None) -> None:
        super().__init__()
        self.review, self._opening_section = review, section
        self.diff, self.sections, self.findings = Diff(), Sections(), Findings()
        self.messages = self.diff.before
        self.tabs = TabRow({"Diff": self.diff, "Sections": self.sections, "Check": self.findings})
        self._bars, self._line, self._notices = Lines(lambda width: [[], []]), Lines(), Lines()
        self._look: Look | None = None
        self._unsaved = False

    def compose(self) -> ComposeResult:
        yield Lines(partial(banner, self.review.session, place=title_of(self.review)), classes="banner")
        yield from (self._bars, self._line, self._notices, self.tabs, *self.tabs.panes, KeyBar())

    def on_mount(self) -> None:
        self.redraw()
        self.job(partial(line_notices, self.workspace, self.subject), lambda texts: self._line.show(notices(texts)))
        self.set_interval(SAVE_EVERY, self._save)
        if self._opening_section is not None:
            self.call_after_refresh(self._edit, self._opening_section)

    def on_unmount(self) -> None:
        if self._unsaved:
            self.shell.writer.submit(self.review.save)

    def redraw(self) -> None:
        self.sections.show(self.review.draft)
        self._measure()

    @property
    def holds_keys(self) -> bool:
        return self.focused is self.sections.editor and any(job.label for job in self.jobs)

    @property
    def subject(self) -> Session:
        return self.review.session

    def change(self, step: Callable[[Review], object]) -> None:
        def done(error: object) -> None:
            if isinstance(error, NinefoldError):
                self.shell.report(error)
            self.redraw()

        self.job(lambda: step(self.review), done, label="Drafting", writes=True, failed=done)

    def _measure(self) -> None:
        self.job(partial(look_at, self.review), self._measured, group="look")

    def _measured(self, look: Look) -> None:
        self._look, preview = look, self.review.preview
        self._bars.show(partial(comparison, preview.before, look.after, look.messages, self.review.session.limits))
        self._notices.show(notices(look.notices))
        self.tabs.count(CHECK, len(look.findings))
        self.sections.sizes = look.sizes
        self.sections.parts.refresh()
        self.on_tab_row_switched()

    def on_tab_row_switched(self) -> None:
        """Only the tab in front is drawn, so that typing does not pay for the others."""
        look, preview = self._look, self.review.preview
        conversation = preview.conversation
        if look and self.tabs.active == DIFF:
            pinned, wasted = {pin.row for pin in preview.choices.pins}, wasted_reads(conversation.context)
            speaker = self.review.session.format.speaker
            marks = Marks(speaker, conversation.project, preview.before.rows, None, preview.draft.fate, pinned, wasted)
            marks.rewritten = preview.choices.rewritten
            self.diff.show(conversation.rows, conversation.context, look.rows, marks, look.after.rows)
        elif look and self.tabs.active == CHECK:
            self.findings.show(look.findings, conversation.rows)

    def on_line_list_moved(self, event: LineList.Moved) -> None:
        if event.list is self.sections.parts:
            self.refresh_bindings()

    def on_sections_typed(self) -> None:
        was_edited = self.review.section(self.sections.editing).edited
        self.review.type(self.sections.editing, self.sections.editor.value)
        if not was_edited:
            self.refresh_bindings()
        self._unsaved = True
        self.call_after_refresh(self._measure)  # The key shows first.

    def _save(self) -> None:
        if self._unsaved:
            self._unsaved = False
            self.job(self.review.save, writes=True, failed=self._not_saved)

    def _not_saved(self, error: NinefoldError) -> None:
        self._unsaved = True
        self._notices.show(notices([f"Your edits are not saved yet. {error}"]))

    def on_line_list_chosen(self, event: LineList.Chosen) -> None:
        if event.list is self.findings.list and (finding := self.findings.list.current):
            if finding.number and not finding.kind.startswith("made-up"):
                self.tabs.switch(DIFF)
                self.call_after_refresh(self.diff.reveal, finding.number)
            elif self.review.draft.sections:
                self.action_edit()
        elif event.list is self.sections.parts:
            if isinstance(part := self.sections.parts.current, Attachment):
                self.change(lambda review: review.switch_attachment(part.key, not part.enabled))
            else:
                self.sections.editor.enter()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("edit", "rewrite", "rewrite_section"):
            return self.review.draft.options.template in (
                ("nine", "brief", "repair") if action == "edit" else ("nine", "brief")
            )
        if action == "reset_section":
            part = self.sections.parts.current
            return self.tabs.active == SECTIONS and isinstance(part, Section) and part.edited
        if action == "read_project":
            return bool(self._look and self._look.unread_project)
        return super().check_action(action, parameters)

    def action_back(self) -> None:
        self._save()
        if self.focused is self.sections.editor:
            self.sections.parts.focus()
        else:
            super().action_back()

    def action_tab(self, index: int) -> None:
        self.tabs.switch(index)

    def action_edit(self) -> None:
        finding = self.findings.list.current if self.tabs.active == CHECK else None
        self._edit(self._section_at_cursor(), finding.text.partition(": ")[2][:20] if finding else "")

    def action_reset_section(self) -> None:
        self.change(partial(Review.reset, number=self.sections.parts.cursor))
        self.shell.tell("Your edits to this section are taken back. Versions (V) still has them.")

    def _edit(self, number: int, sought: str = "") -> None:
        self.tabs.switch(SECTIONS)
        self.sections.parts.go_to(number)
        self.sections.on_line_list_moved()
        self.sections.editor.enter(sought)

    def _section_at_cursor(self) -> int:
        sections, line = self.review.draft.editable, self.diff.after.current
        if self.tabs.active == CHECK and (finding := self.findings.list.current):
            return self.review.section_of(finding)
        if self.tabs.active == DIFF and line:
            return next((n for n, section in enumerate(sections) if n and line.heading.endswith(section.title)), 1)
        return self.sections.parts.cursor if self.sections.parts.cursor < len(sections) else 1

    def on_finding_list_put_back(self, event: FindingList.PutBack) -> None:
        if event.finding.restore and self.review.draft.sections:
            self.change(lambda review: review.put_back(event.finding))
        else:
            self.shell.tell("There is nothing to put back for this one. Edit it out (e), or dismiss it (x).")

    def on_finding_list_dismissed(self, event: FindingList.Dismissed) -> None:
        self.change(lambda review: review.dismiss(event.finding))

    def action_rewrite(self, section: int | None = None) -> None:
        from tui.app.rewrite import start_rewrite

        self._save()
        start_rewrite(self, self.review, self.redraw, section)

    def action_rewrite_section(self) -> None:
        self.action_rewrite(self._section_at_cursor())

    def action_options(self) -> None:
        options.ask_options(self, self.review.draft.options)

    def action_versions(self) -> None:
        options.ask_version(self, self.review)

    def action_read_project(self) -> None:
        options.ask_to_read_project(self, self.review)

    def action_accept(self) -> None:
        def work() -> Outcome:
            self.review.save()
            return accept(self.workspace, self.review.id)

        if not any(job.label for job in self.jobs):
            self.job(work, self.shell.continue_in, label="Writing the new session", writes=True, failed=self._refused)

    def _refused(self, error: NinefoldError) -> None:
        def refresh(yes: bool | None) -> None:
            if yes:
                self.change(lambda review: review.refresh(session=load_session(self.workspace, review.session.path)))

        if isinstance(error, StaleDraft):
            text = (
                f"{error.cause} Nothing was written.\nDraft it again, keeping your edits, so that you can look at it?"
            )
            self.app.push_screen(Confirm("Refresh the draft", text), refresh)
        else:
            self.shell.report(error)

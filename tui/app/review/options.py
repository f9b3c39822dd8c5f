"""The dialogs that change a whole draft: its options, its earlier versions, and reading the project."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from ninefold.compaction.assemble import summary_text
from ninefold.compaction.draft import Options
from storage.actions.review import Review
from storage.store.work import Version, versions_of
from tui.app.deciding import DecidingPage
from tui.app.dialogs.ask import Ask, Choose
from tui.app.dialogs.dialog import Confirm, Viewer
from tui.app.keys import key
from tui.app.spans import Line
from tui.app.widgets import highlight
from tui.display import moment


def ask_options(page: DecidingPage, options: Options) -> None:
    fields = {
        "Budget in tokens (empty for the default)": str(options.budget or ""),
        "Turns to keep whole at the end": str(options.keep_turns),
    }
    if options.template in ("nine", "brief"):
        fields |= {"Focus: what the summary should favour": options.focus, "Template: nine or brief": options.template}

    def answered(answers: list[str] | None) -> None:
        if answers is None:
            return
        budget, turns = (answer.replace(",", "") or "0" for answer in answers[:2])
        focus, template = answers[2:] or (options.focus, options.template)
        if not (budget.isdecimal() and turns.isdecimal()) or template not in ("nine", "brief", options.template):
            page.shell.tell("The budget and the turns are whole numbers, and the template is nine or brief.", True)
            page.app.push_screen(Ask("Options", dict(zip(fields, answers, strict=True))), answered)
            return
        changed = replace(options, budget=int(budget) or None, keep_turns=int(turns), focus=focus, template=template)
        page.change(lambda review: review.refresh(changed))

    page.app.push_screen(Ask("Options", fields), answered)


def ask_to_read_project(page: DecidingPage, review: Review) -> None:
    project = review.unread_project

    def allow(review: Review) -> None:
        review.saved.project = str(project)
        review.refresh()

    text = f"This session names {project} as its project.\nRead the five files that it touched last from there?"
    page.app.push_screen(Confirm("Attach files", text), _if_yes(lambda: page.change(allow)))


class _Comparison(Viewer):
    BINDINGS = [key("enter", "restore_version", "restore", "Go back to this version; the present one is kept too")]

    def __init__(self, version: Version, present: str, restore: Callable[[], None]) -> None:
        def draw(width: int) -> Iterator[Line]:
            return highlight.edit(present, summary_text(version.draft), "", width)

        super().__init__(f"- now   + {version.label}", draw)
        self._restore = restore

    def action_restore_version(self) -> None:
        self.dismiss(None)
        self._restore()


def ask_version(page: DecidingPage, review: Review) -> None:
    def listed(versions: list[Version]) -> None:
        def chosen(index: int | None) -> None:
            if index is not None:
                version = versions[index]

                def restore() -> None:
                    page.change(lambda review: review.restore(version.draft))

                page.app.push_screen(_Comparison(version, summary_text(review.draft), restore))

        if versions:
            names = [f"{moment(version.time)}  {version.label}" for version in versions]
            page.app.push_screen(Choose("Earlier versions of this draft", names), chosen)
        else:
            page.shell.tell("This draft has no earlier version. One is kept before each rewrite or refresh.")

    page.job(lambda: versions_of(review.workspace.store, review.id), listed)


def _if_yes(step: Callable[[], None]) -> Callable[[bool | None], None]:
    return lambda yes: step() if yes else None

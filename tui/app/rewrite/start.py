"""The steps from the key to the call."""

from collections.abc import Callable
from functools import partial

from ninefold.models.rewrite import writable
from storage.actions.review import Review
from tui.app.dialogs.ask import Choose
from tui.app.page import Page
from tui.app.rewrite.dialog import Order, SendDialog
from tui.app.rewrite.screen import RewriteScreen


def start_rewrite(page: Page, review: Review, on_change: Callable[[], object], section: int | None = None) -> None:
    """With `section`, that one alone and with an instruction. `on_change` is called once the draft has changed."""
    titles = writable(review.preview)
    if section is not None:
        title = review.section(section).title
        if title not in titles:
            page.shell.tell(f"{title} is built by code, so that no model can alter it. Press e to edit it by hand.")
            return
        titles = [title]
    edited = [item.title for item in review.draft.sections if item.edited and item.title in titles]
    untouched = [title for title in titles if title not in edited]

    def offer(wanted: list[str], replaces_edits: bool = False) -> None:
        def answered(order: Order | None) -> None:
            if order:
                page.app.push_screen(RewriteScreen(review, order, replaces_edits, on_change))

        page.app.push_screen(SendDialog(page, review, wanted, instructed=section is not None), answered)

    if not edited:
        offer(titles)
        return
    steps = (
        {"Leave what I edited alone, and rewrite the other sections": partial(offer, untouched)} if untouched else {}
    )
    steps["Rewrite it, and keep the lines that I wrote"] = partial(offer, titles)
    steps["Replace it; my text stays among the earlier versions"] = partial(offer, titles, True)
    question = Choose("Your edits", list(steps), f"You have edited {', '.join(edited)}.")
    page.app.push_screen(question, lambda index: None if index is None else list(steps.values())[index]())

"""Has a model rewrite a saved draft. A failure leaves that draft as it was."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import replace

from ninefold.errors import NinefoldError
from ninefold.models.catalogue import summariser_for
from ninefold.models.merge import merged
from ninefold.models.rewrite import Rewrite, Written, plan_rewrite
from ninefold.models.route import Route
from storage.actions.choose import choices_in
from storage.actions.review import Review
from storage.workspace import Workspace


def open_route(name: str) -> Route:
    """`api` or `claude`. Slow the first time, but it sends nothing."""
    if name == "claude":
        from ninefold.models.client import ClientRoute

        return ClientRoute()
    from ninefold.models.api import ApiRoute

    return ApiRoute()


def default_route(workspace: Workspace) -> str:
    """The one to offer first: the config's, or else the one that looks ready."""
    if workspace.config.summariser != "offline":
        return workspace.config.summariser
    has_key = os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN")
    return "claude" if not has_key and shutil.which("claude") else "api"


def default_model(review: Review) -> str:
    return review.workspace.config.model or summariser_for(review.session.conversation.model)


def plan_for(review: Review, model: str, titles: Sequence[str] | None = None) -> Rewrite:
    """Another window may have dropped a message since this draft was opened, and that must not be sent."""
    if choices_in(review.workspace, review.session).fingerprint() != review.preview.choices.fingerprint():
        raise NinefoldError("The pins or drops were changed elsewhere.", "Leave this draft and open it again.")
    return plan_rewrite(review.preview, model, titles)


def adopt_written(review: Review, written: Written, replaces_edits: bool = False) -> None:
    """Hand edits are laid over the new text unless it replaces them. The draft as it was stays as a version."""
    review.save()
    preview = replace(review.preview, choices=choices_in(review.workspace, review.session))
    draft = merged(preview, written.texts, written.model)
    draft.notices += [notice for notice in written.notices if notice not in draft.notices]
    review.adopt(draft, f"before {written.model} rewrote it")
    if replaces_edits:
        for number, section in enumerate(review.draft.sections, 1):
            if written.texts.get(section.title):
                review.type(number, section.generated)
        review.save()

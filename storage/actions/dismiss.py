"""Stops a finding from being shown again in its line."""

from ninefold.check.finding import Finding
from storage.session import Session
from storage.store.work import changing_choices
from storage.workspace import Workspace


def dismiss(workspace: Workspace, session: Session, finding: Finding) -> None:
    with changing_choices(workspace.store, session.line) as choices:
        choices.dismissed.add(finding.key)

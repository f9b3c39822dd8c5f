"""Checks a compaction that has already happened."""

from ninefold.check.checker import Checker
from ninefold.check.finding import Finding
from ninefold.compaction.surroundings import Surroundings, open_todos
from ninefold.conversation import markup
from ninefold.conversation.history import Compaction, Conversation
from ninefold.conversation.rows import Kind
from ninefold.conversation.secrets import without_secrets
from storage.session import Session
from storage.store.work import choices_of
from storage.workspace import Workspace


def findings_of(workspace: Workspace, session: Session, conversation: Conversation, event: Compaction) -> list[Finding]:
    if event.trigger == "rollback":
        return []
    choices = choices_of(workspace.store, session.line)
    everything = conversation.history(event.at)
    history = without_secrets(choices.applied(everything))
    pins = [pin for pin in choices.pins if pin.number <= event.at]
    checker = Checker(history, pins, open_todos(history, Surroundings()), conversation.project)
    # What the user dropped since is neither lost nor made up.
    after = choices.applied(event.after, everything)
    summary = next((markup.unwrapped(row.text) for row in reversed(after) if row.kind is Kind.SUMMARY), "")
    beside = "\n".join(f"{row.said}\n{row.input}" for row in after if row.kind is not Kind.SUMMARY)
    return [finding for finding in checker.check(summary, beside) if finding.key not in choices.dismissed]

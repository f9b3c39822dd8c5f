"""Checks a compaction that has already happened."""

from msgspec.structs import replace

from ninefold.check.checker import Checker
from ninefold.check.finding import Finding
from ninefold.compaction.surroundings import Surroundings, open_todos
from ninefold.conversation import markup
from ninefold.conversation.history import Compaction, Conversation
from ninefold.conversation.rows import Kind, Row
from ninefold.conversation.secrets import without_secrets
from ninefold.summary.facts.files import changed_files
from storage.session import Session
from storage.store.work import choices_of
from storage.workspace import Workspace


def findings_of(workspace: Workspace, session: Session, conversation: Conversation, event: Compaction) -> list[Finding]:
    if event.trigger == "rollback":
        return []
    choices = choices_of(workspace.store, session.line)
    everything = conversation.history(event.at)
    history = choices.applied(everything)
    pins = [pin for pin in choices.pins if pin.number <= event.at]
    todos = open_todos(history, Surroundings())
    if event.native:
        history = _as_the_agent_had_it(history, choices.applied(event.before, everything), event)
    # What the user dropped since is neither lost nor made up.
    after = choices.applied(event.after, everything)
    focus = [row for row in after if row.said and row.number > event.at]  # Typed with the command that compacted.
    checker = Checker(without_secrets(history), pins, todos, conversation.project, focus)
    summary = next((markup.unwrapped(row.text) for row in reversed(after) if row.kind is Kind.SUMMARY), "")
    beside = "\n".join(f"{row.said}\n{row.input}" for row in after if row.kind is not Kind.SUMMARY)
    return [finding for finding in checker.check(summary, beside) if finding.key not in choices.dismissed]


def _as_the_agent_had_it(history: list[Row], context: list[Row], event: Compaction) -> list[Row]:
    """Its previous summary stands in for the rounds before, which still owe the person's words and the changed files.

    So each stretch of a session is searched once, however many compactions follow it.
    """
    previous = next((row for row in reversed(context) if row.kind is Kind.SUMMARY), None)
    if previous is None or (event.summary and not previous.text):  # An encrypted one is no source for a quote.
        return history
    # The opening shows whether the file starts in mid-conversation.
    opening = next((row.number for row in history if row.reply and row.reply.input), 0)
    seen = {row.id for row in context}
    older = [
        row
        for row in history
        if row.number <= previous.number
        if row.number <= opening or row.id in seen or row.said or row.kind is Kind.PROMPT or changed_files([row])
    ]
    return [*older, replace(previous, kind=Kind.NOTE), *(row for row in history if row.number > previous.number)]

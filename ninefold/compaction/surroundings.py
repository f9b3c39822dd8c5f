"""What a compaction may take from outside the conversation, and the plan, to-dos, skills and hook text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ninefold.compaction.draft import Attachment
from ninefold.conversation.rows import Act, Row, Todo, Topic


@dataclass(frozen=True)
class Surroundings:
    project: Path | None = None  # The one folder from which files may be read again.
    plan: str = ""  # From the agent's own folder, where it is newer than in the transcript.
    todos: Sequence[Todo] | None = None  # Likewise.
    fetch: str = ""  # The command that prints a row when its number is added.


def open_todos(history: Iterable[Row], surroundings: Surroundings) -> list[Todo]:
    todos: dict[str, Todo] = {}
    for row in history:
        if row.tool and not row.tool.failed:
            if row.tool.act is Act.SET_TODOS:
                todos.clear()
            for todo in row.tool.todos:
                known = todos.get(todo.key, todo)
                todos[todo.key] = Todo(todo.key, todo.text or known.text, todo.status or known.status)
    current = todos.values() if surroundings.todos is None else surroundings.todos
    return [todo for todo in current if todo.text and todo.status not in ("completed", "deleted")]


def standing_context(history: Sequence[Row], todos: Sequence[Todo], plan_on_disk: str) -> list[Attachment]:
    """In the order in which they get space."""
    plan = ""
    latest: dict[tuple[Topic, str], Attachment] = {}
    for row in history:
        if row.tool and row.tool.plan and not row.tool.failed:
            plan = row.tool.plan
        elif row.topic is Topic.PLAN:
            plan = row.text
        elif row.topic is Topic.SKILL:
            latest[row.topic, row.label] = Attachment("skill", row.label, row.text)
        elif row.topic is Topic.HOOK:
            latest[row.topic, row.label] = Attachment("hook", row.label, row.text)
    listed = "\n".join(f"- [{todo.status.replace('_', ' ') or 'pending'}] {todo.text}" for todo in todos)
    first = [Attachment("todos", "open to-dos", listed), Attachment("plan", "current plan", plan_on_disk or plan)]
    return [attachment for attachment in [*first, *reversed(latest.values())] if attachment.text.strip()]

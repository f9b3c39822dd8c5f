"""What Claude Code's tools do, and the person's words that come back inside their results."""

import re
from typing import Any

import msgspec

from ninefold.conversation.builder import describe_by_shape
from ninefold.conversation.rows import Act, Change, Row, Todo, Tool

_SUBJECTS = {
    "Bash": (Act.RUN, "command"),
    "PowerShell": (Act.RUN, "command"),
    "Grep": (Act.SEARCH, "pattern"),
    "Glob": (Act.SEARCH, "pattern"),
    "LS": (Act.SEARCH, "path"),
    "WebFetch": (Act.FETCH, "url"),
    "WebSearch": (Act.FETCH, "query"),
    "Task": (Act.DELEGATE, "description"),
    "Agent": (Act.DELEGATE, "description"),
    "Skill": (Act.OTHER, "skill"),
}
_REFUSALS = (
    "The user doesn't want to",
    "Permission for this action",
    "Permission to use",
    "[Request interrupted",
    "Claude requested permissions",
    "This command requires approval",
    "This Bash command contains multiple operations",
)
_FEEDBACK = re.compile(
    r"(?s)(?:the user said:|reason for the rejection:)(.*?)(?=\n\nNote: The user|\n<system-reminder>|\Z)"
)
_UNLOGGED_REMINDERS = re.compile(r"(1\.\d+|2\.0)\.\d+|2\.1\.([1-8]?\d|90)")
_CLARIFY = ("The user wants to clarify these questions", "The user has indicated they have provided enough answers")
_PARTIAL_ANSWER = re.compile(r'(?m)^- "(.*)"\n  Answer: (.*(?:\n(?!- ").*)*)')
_ANSWER = re.compile(r'(?s)"(.+?)"="(.*?)"(?=, "|\. You can now| user notes:| selected |\.?$)')


def describe(name: str, arguments: dict[str, Any]) -> tuple[str, Tool]:
    if name in _SUBJECTS:
        act, key = _SUBJECTS[name]
        return _text(arguments, key), Tool(name, act)
    path = _text(arguments, "file_path") or _text(arguments, "notebook_path")
    match name:
        case "Read":
            offset = arguments.get("offset")
            line = offset if isinstance(offset, int) and offset else int("limit" in arguments)
            return path, Tool(name, Act.READ, path, line)
        case "Edit" | "MultiEdit" | "NotebookEdit" if path:
            changes = [
                Change(
                    path, "edited", _text(edit, "old_string"), _text(edit, "new_string") or _text(edit, "new_source")
                )
                for edit in _objects(arguments, "edits") or [arguments]
            ]
            return path, Tool(name, Act.EDIT, changes=changes)
        case "Write" if path:
            return path, Tool(name, Act.EDIT, changes=[Change(path, "created", new=_text(arguments, "content"))])
        case "TodoWrite":
            listed = enumerate(_objects(arguments, "todos"))
            todos = [Todo(f"todo {index}", _text(todo, "content"), _text(todo, "status")) for index, todo in listed]
            active = next((todo.text for todo in todos if todo.status == "in_progress"), "")
            return active or f"{len(todos)} to-dos", Tool(name, Act.SET_TODOS, todos=todos)
        case "TaskCreate" | "TaskUpdate":
            todo = Todo(str(arguments.get("taskId", "")), _text(arguments, "subject"), _text(arguments, "status"))
            return todo.text or f"task {todo.key} {todo.status}", Tool(name, Act.UPDATE_TODOS, todos=[todo])
        case "ExitPlanMode" | "exit_plan_mode":
            plan = _text(arguments, "plan")
            return plan.partition("\n")[0].lstrip("# "), Tool(name, Act.PLAN, plan=plan)
        case "AskUserQuestion":
            return " ".join(_text(item, "question") for item in _objects(arguments, "questions")), Tool(name, Act.ASK)
    return describe_by_shape(name, arguments)


def complete(call: Row, side_copy: msgspec.Raw) -> None:
    """Add what only the result shows. `side_copy` is the record's toolUseResult."""
    tool = call.tool
    assert tool
    if tool.failed:
        tool.refused = tool.output.startswith(_REFUSALS)
        if tool.output.startswith(_REFUSALS[0]) and (feedback := _FEEDBACK.search(tool.output)):
            call.said = feedback[1].strip()
        if call.said.startswith(_CLARIFY):  # The client's own wording, around any answers given so far.
            _set_answers(call, _PARTIAL_ANSWER.findall(call.said[:20_000]))
    elif tool.act is Act.ASK:
        _set_answers(call, _answers(side_copy) or _ANSWER.findall(tool.output[:20_000]))
    elif tool.act is Act.PLAN:
        tool.plan = tool.output.partition("## Approved Plan")[2].partition("\n")[2] or tool.plan
    elif tool.name == "TaskCreate" and (created := re.match(r"Task #(\w+)", tool.output)):
        tool.todos[0].key = created[1]
    elif tool.name == "Write" and tool.changes and "has been updated" in tool.output[:1_000]:
        tool.changes[0].verb = "edited"


def unlogged_tokens(call: Row, version: str) -> int:
    """Before 2.1.91, clients sent reminders with results and did not record them. This is their average size."""
    return 30 if call.tool and call.tool.act is not Act.READ and _UNLOGGED_REMINDERS.fullmatch(version) else 0


def _set_answers(call: Row, answers: list[tuple[str, str]]) -> None:
    call.asked = "\n".join(question for question, _ in answers)
    call.said = "\n".join(answer for _, answer in answers)


def _answers(side_copy: msgspec.Raw) -> list[tuple[str, str]]:
    match msgspec.json.decode(side_copy or b"null"):
        case {"answers": dict(answers), **rest}:
            notes = rest.get("annotations")
            notes = notes if isinstance(notes, dict) else {}
            return [
                (question, " — ".join(dict.fromkeys(filter(None, [str(answer), _text(notes.get(question), "notes")]))))
                for question, answer in answers.items()
            ]
    return []


def _text(arguments: object, key: str) -> str:
    value = arguments.get(key) if isinstance(arguments, dict) else None
    return value if isinstance(value, str) else ""


def _objects(arguments: dict[str, Any], key: str) -> list[dict[str, Any]]:
    value = arguments.get(key)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []

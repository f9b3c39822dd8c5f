"""What Codex's tools did, from their arguments, their output and the events recorded beside them."""

import re
from urllib.parse import unquote

from ninefold.conversation.builder import describe_by_shape
from ninefold.conversation.rows import Act, Change, Row, Todo, Tool, text_of
from ninefold.text import one_line, strings
from storage.formats.codex import patches, shell
from storage.formats.codex.items import parsed
from storage.formats.codex.rollout import Json, part, parts, text

SCRIPT = "exec"  # Current models call every other tool from JavaScript.
_LISTED = 50  # How many of the commands or changes of one script describe it.
_SHELLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
_HEADER_LINE = re.compile(r"Command: |Chunk ID: |Wall time|Exit code: |Process |Script ")
_EXIT = re.compile(r"(?m)^(?:Exit code:|Process exited with code) (-?\d{1,10})$")
_RUNNING = re.compile(r"(?m)^(?:Process|Script) running with (?:session|cell) ID (\S+)$")
_FAILURE = re.compile(r"[\w .]{1,40} failed\b|failed to |unsupported (?:custom tool )?call|execution error|aborted\b")
_REFUSAL = re.compile(r"rejected by user|aborted by user|\bRejected\(|^(?:patch|exec command) rejected")
_STRING = r"""("(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`]*+`)"""
_SCRIPTED_COMMAND = re.compile(rf"""\bcmd["']?\s?:\s?{_STRING}""")
_SCRIPTED_STEP = re.compile(rf"""\b(step|status)["']?\s?:\s?{_STRING}""")


class Calls:
    """Describes the calls of one session, some of which refer to earlier ones."""

    def __init__(self) -> None:
        self.folder = ""
        self._running: dict[str, str] = {}  # Commands, by the id under which they are polled.
        self._script: Row | None = None
        self._commands: list[tuple[str, shell.Looked]] = []  # Those that it is known to have run.
        self._changes: list[Change] = []

    def describe(self, row: Row) -> None:
        name, arguments = row.blocks[0]["name"], row.blocks[0]["input"]
        row.text, row.tool = self._described(name, arguments)
        if name == SCRIPT:
            self._script, self._commands, self._changes = row, [], []

    def _described(self, name: str, arguments: Json) -> tuple[str, Tool]:
        folder = shell.absolute(text(arguments, "workdir") or ".", self.folder)
        command = shell.command_text(arguments.get("cmd") or arguments.get("command")) if name in _SHELLS else ""
        if name == "apply_patch" or ("*** Begin Patch" in command and "apply_patch" in command):
            changes = patches.from_patch("\n".join(strings(arguments)), folder)
            return " ".join(dict.fromkeys(change.path for change in changes)), Tool(name, Act.EDIT, changes=changes)
        if command:
            return command, _looking(Tool(name), [shell.looked_at(command, folder)])
        match name:
            case "exec":
                return _scripted(text(arguments, "input"), folder)
            case "write_stdin":
                polled = self._running.get(str(arguments.get("session_id")))
                return polled or text(arguments, "chars"), Tool(name, Act.RUN)
            case "update_plan":
                return _planned(name, parts(arguments, "plan"))
            case "request_user_input":
                return " ".join(text(item, "question") for item in parts(arguments, "questions")), Tool(name, Act.ASK)
            case "spawn_agent" | "send_input" | "send_message" | "followup_task":
                return one_line(text(arguments, "task_name") or text(arguments, "message")), Tool(name, Act.DELEGATE)
            case "web_search":
                return text(arguments, "query") or text(arguments, "url"), Tool(name, Act.FETCH)
        return describe_by_shape(name, arguments)

    def complete(self, call: Row) -> None:
        """Add what only the result shows."""
        tool = call.tool
        assert tool and call.result
        header, body, code = _opened(text_of(call.result["content"]))
        if tool.act is Act.READ and tool.name == SCRIPT:
            tool.verbatim = tool.verbatim and "output" in parsed(body)
            body = text(parsed(body), "output") or body
        if running := _RUNNING.search(header):
            self._running[running[1]] = call.text
        refused = not header and not code and bool(_REFUSAL.search(body[:2_000]))
        broke = header.startswith("Script failed") or (not header and code is None and bool(_FAILURE.match(body)))
        tool.refused = refused and (broke or len(body) < 200)
        tool.failed = tool.failed or broke or tool.refused or _is_failure(tool.act, code or 0, body)
        tool.verbatim = tool.verbatim and " truncated…" not in body and not running
        state = running[0] if running else f"Exit code {code}" if code else "Script failed" * (broke and bool(header))
        tool.output, tool.answered = f"{state}\n{body}" if state else body, True
        if tool.failed:
            call.result["is_error"] = True
        elif tool.act is Act.ASK:
            answers = part(parsed(body), "answers")
            questions = [item for item in parts(call.blocks[0]["input"], "questions") if text(item, "id") in answers]
            call.asked = "\n".join(text(item, "question") for item in questions)
            call.said = "\n".join(answer.removeprefix("user_note: ") for answer in strings(answers))

    def witness(self, event: Json, call: Row | None) -> None:
        """A command or a patch has ended. Those that a script started name no call."""
        row = call or self._script
        if row is None or row.tool is None:
            return
        tool, done = row.tool, event.get("status", "completed") == "completed" and event.get("success") is not False
        if "changes" in event:
            changes = patches.from_event(part(event, "changes"), self.folder) if done else []
            if call:
                tool.failed, tool.changes = tool.failed or not done, tool.changes or changes
            elif changes:
                self._changes += changes
                tool.act, tool.path, tool.changes = Act.EDIT, "", self._changes
                tool.failed = False  # Whatever else the script did, these files have changed.
                if not self._commands:
                    row.text = " ".join(dict.fromkeys(change.path for change in self._changes[:_LISTED]))
        elif not call and event.get("source") != "user_shell":
            command = shell.command_text(event.get("command"))
            looked = shell.looked_at(command, unquote(text(event, "cwd").removeprefix("file://")) or self.folder)
            self._commands.append((command, looked))
            row.text = "\n".join(command for command, _ in self._commands[:_LISTED])
            if not tool.changes and not tool.todos:
                _looking(tool, [looked for _, looked in self._commands[:_LISTED]])
                tool.failed |= _is_failure(looked.act, _exit_code(event), text(event, "aggregated_output"))
        elif call and event.get("status") == "declined":
            tool.failed = tool.refused = True


def _looking(tool: Tool, commands: list[shell.Looked]) -> Tool:
    first = commands[0]
    if first.act is Act.READ and len(commands) == 1:
        tool.act, tool.path, tool.line, tool.verbatim = Act.READ, first.paths[0], first.line, first.verbatim
        tool.also_read = ()
    else:
        tool.act = Act.SEARCH if all(command.act is not Act.RUN for command in commands) else Act.RUN
        tool.path, tool.line, tool.verbatim = "", 0, False
        tool.also_read = [path for command in commands for path in command.paths]
    return tool


def _scripted(script: str, folder: str) -> tuple[str, Tool]:
    """What a script appears to do. Events correct this, but the legacy dialect has none for commands."""
    if "tools.update_plan(" in script:
        found = [(key, _literal(value)) for key, value in _SCRIPTED_STEP.findall(script)]
        steps, states = ([value for key, value in found if key == wanted] for wanted in ("step", "status"))
        if steps:
            return _planned(SCRIPT, [{"step": a, "status": b} for a, b in zip(steps, states, strict=False)])
    commands = list(map(_literal, _SCRIPTED_COMMAND.findall(script))) if "tools.exec_command(" in script else []
    if not commands:
        return one_line(script), Tool(SCRIPT)
    return "\n".join(commands), _looking(Tool(SCRIPT), [shell.looked_at(command, folder) for command in commands])


def _literal(source: str) -> str:
    return text(parsed(f'{{"it":{source}}}'), "it") or source[1:-1]


def _planned(name: str, steps: list[Json]) -> tuple[str, Tool]:
    todos = [Todo(f"step {index}", text(step, "step"), text(step, "status")) for index, step in enumerate(steps)]
    active = next((todo.text for todo in todos if todo.status == "in_progress"), "")
    return active or f"{len(todos)} to-dos", Tool(name, Act.SET_TODOS, todos=todos)


def _opened(output: str) -> tuple[str, str, int | None]:
    """The lines that Codex puts in front of an output, the output itself, and the exit code if there is one."""
    if output.startswith('{"output":') and "exit_code" in (metadata := part(whole := parsed(output), "metadata")):
        return "", text(whole, "output"), _exit_code(metadata)
    header, found, body = output.partition("\nOutput:\n")
    if not found or not _HEADER_LINE.match(header):
        return "", output, None
    code = _EXIT.search(header)
    return header, body.removeprefix("\n") if header.startswith("Script") else body, int(code[1]) if code else None


def _exit_code(report: Json) -> int:
    code = report.get("exit_code")
    return code if isinstance(code, int) else 0


def _is_failure(act: Act, code: int, output: str) -> bool:
    """A search that finds nothing also exits with 1."""
    return bool(code) and not (act is Act.SEARCH and code == 1 and not output.strip())

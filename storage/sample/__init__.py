"""The demo's sample: a small project, and a Claude Code session that fixes the rounding in its checkout."""

import re
import tomllib
from base64 import b64encode
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from ninefold.conversation.rows import Block, text_block
from storage.formats import jsonl
from storage.sample import bulk
from storage.sample.recorder import Recorder

TITLE = "Fix checkout rounding"
_REFUSAL = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
_STATUS = {"x ": "completed", "> ": "in_progress"}

Step = dict[str, Any]


def environment(home: Path) -> dict[str, str]:
    """The variables that move every agent's folder, and our own, under `home`."""
    folders = {"NINEFOLD_HOME": "ninefold", "CLAUDE_CONFIG_DIR": ".claude", "CODEX_HOME": ".codex"}
    return {variable: str(home / folder) for variable, folder in folders.items()}


def lay_out(home: Path) -> Path:
    """Write the project and its session under `home`, and return the session's path."""
    home = home.resolve()
    project, start = home / "shop", datetime.now(UTC) - timedelta(minutes=30)
    orders = bulk.orders(start)
    _, *parts = re.split(r"(?m)^=== (.+)\n", _packaged("project.txt"))
    contents = dict(zip(parts[::2], parts[1::2], strict=True)) | bulk.data_files(orders)
    outputs = bulk.outputs(orders) | {"files": "\n".join(sorted(contents))}
    recorder = Recorder(project, start)
    for step in tomllib.loads(_packaged("script.toml"))["step"]:
        filled = {key: Template(step[key]).substitute(outputs) for key in ("say", "output") if key in step}
        _play(step | filled, recorder, project, contents)
    for name, text in contents.items():
        _write(project / name, text.encode())
    path = home / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project)) / f"{recorder.id}.jsonl"
    _write(path, jsonl.encoded([*recorder.records, {"type": "ai-title", "aiTitle": TITLE, "sessionId": recorder.id}]))
    return path


def _play(step: Step, recorder: Recorder, project: Path, contents: dict[str, str]) -> None:
    match step:
        case {"you": text}:
            recorder.prompt(text)
        case {"hook": text}:
            recorder.hook(text)
        case {"command": name, "output": output}:
            recorder.prompt(f"<command-name>{name}</command-name>\n<command-args></command-args>")
            recorder.prompt(f"<local-command-stdout>{output}</local-command-stdout>")
        case {"behind": name, "old": old, "new": new}:  # Behind the agent's back.
            contents[name] = contents[name].replace(old, new)
        case _:
            calls = [
                ({"type": "tool_use", "id": f"toolu_{recorder.new_id()[-12:]}", "name": name, "input": given}, output)
                for name, given, output in _calls(step, project, contents)
            ]
            recorder.reply([*_words(step), *(call for call, _ in calls)])
            for call, output in calls:
                recorder.result(call, output, "failed" in step or "refused" in step)
            if "skill" in step:
                folder = project / ".claude" / "skills" / step["skill"]
                recorder.prompt(f"Base directory for this skill: {folder}\n\n{step['output']}", isMeta=True)


def _words(step: Step) -> Iterator[Block]:
    if thought := step.get("think"):
        yield {"type": "thinking", "thinking": thought, "signature": b64encode(thought.encode() * 12).decode()}
    if "say" in step:
        yield text_block(step["say"])


def _calls(step: Step, project: Path, contents: dict[str, str]) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Each call's tool, input and output. Edits change `contents`, so that later reads are true."""
    match step:
        case {"read": names}:
            for name in names:
                lines = (f"{number}\t{line}" for number, line in enumerate(contents[name].split("\n"), 1))
                yield "Read", {"file_path": str(project / name)}, "\n".join(lines)
        case {"edit": name, "old": old, "new": new}:
            given = {"file_path": str(project / name), "old_string": old, "new_string": new}
            if "refused" in step:
                yield "Edit", given, _REFUSAL + step["refused"]
            else:
                contents[name] = contents[name].replace(old, new)
                yield "Edit", given, f"The file {project / name} has been updated."
        case {"write": name, "new": text}:
            contents[name] = text
            yield "Write", {"file_path": str(project / name), "content": text}, f"File created at: {project / name}"
        case {"run": command, "output": output}:
            yield "Bash", {"command": command}, "Exit code 1\n" * ("failed" in step) + output
        case {"grep": pattern, "output": output}:
            yield "Grep", {"pattern": pattern, "path": "shop", "output_mode": "content"}, output
        case {"skill": name}:
            yield "Skill", {"skill": name}, f"Launching skill: {name}"
        case {"plan": plan}:
            yield "ExitPlanMode", {"plan": plan}, "The user has approved the plan."
        case {"todos": marked}:
            todos = [{"content": item.lstrip("x> "), "status": _STATUS.get(item[:2], "pending")} for item in marked]
            yield "TodoWrite", {"todos": todos}, "The to-do list is updated."


def _packaged(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)

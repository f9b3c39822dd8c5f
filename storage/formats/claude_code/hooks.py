"""Claude Code's side of the hooks: where its settings name them, what it sends them and what it takes back."""

import copy
import re
from pathlib import Path
from typing import Any

import msgspec

Json = dict[str, Any]

LONGEST_OUTPUT = 9_900  # Past 10,000 the client puts a file's path in place of the text.
TIMEOUT = 10  # Seconds.
_MATCHERS = {"PreCompact": "", "SessionStart": "compact"}
_OURS = re.compile(r"(ninefold(\.exe)?'?|-m tui) hooks run \|\| true$")


class Call(msgspec.Struct):
    """What the client writes to a hook's standard input."""

    hook_event_name: str
    transcript_path: str
    source: str = ""
    agent_id: str | None = None

    @property
    def moment(self) -> str:
        """Before or after a compaction of the session; empty for anything else."""
        if self.agent_id:  # A subagent is compacting, and the transcript is its parent's.
            return ""
        if self.hook_event_name == "SessionStart" and self.source == "compact":
            return "after"
        return "before" if self.hook_event_name == "PreCompact" else ""

    def answer(self, text: str) -> bytes:
        if self.moment == "before" or not text:
            return text.encode()
        return msgspec.json.encode({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}})


def settings_files(config: Path, project: Path) -> dict[str, Path]:
    """A hook names a path on this machine, so it does not belong in the settings that a project shares."""
    return {"user": config / "settings.json", "project": project / ".claude" / "settings.local.json"}


def check(settings: object) -> Json:
    """Raises ValueError unless the hooks have the shape that the functions below rely on."""
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(settings, dict) or not isinstance(hooks, dict):
        raise ValueError("expected an object, with `hooks` an object too")
    for event in _MATCHERS:
        for group in msgspec.convert(hooks.get(event, []), list[Json]):
            msgspec.convert(group.get("hooks", []), list[Json])
    return settings


def own_commands(settings: Json) -> list[str]:
    groups = [group for event in _MATCHERS for group in settings.get("hooks", {}).get(event, ())]
    return [hook["command"] for group in groups for hook in group.get("hooks", ()) if _is_ours(hook)]


def switched_off(settings: Json) -> bool:
    return settings.get("disableAllHooks") is True


def with_hooks(settings: Json, command: str) -> Json:
    # Exit status 2 would block the compaction, and that is what a command that has moved or changed may give.
    hook = {"type": "command", "command": f"{command} hooks run || true", "timeout": TIMEOUT}
    if all(own_commands({"hooks": {e: settings.get("hooks", {}).get(e, ())}}) == [hook["command"]] for e in _MATCHERS):
        return settings
    settings = without_hooks(settings)
    for event, matcher in _MATCHERS.items():
        settings.setdefault("hooks", {}).setdefault(event, []).append({"matcher": matcher, "hooks": [hook]})
    return settings


def without_hooks(settings: Json) -> Json:
    """A group, an event or `hooks` itself goes too, but only if ours were all that it held."""
    settings = copy.deepcopy(settings)
    for event in _MATCHERS:
        groups = settings.get("hooks", {}).get(event, [])
        for group in [group for group in groups if any(map(_is_ours, group.get("hooks", ())))]:
            group["hooks"] = [hook for hook in group["hooks"] if not _is_ours(hook)]
            if not group["hooks"]:
                groups.remove(group)
            if not groups:
                del settings["hooks"][event]
            if not settings["hooks"]:
                del settings["hooks"]
    return settings


def _is_ours(hook: Json) -> bool:
    return isinstance(hook.get("command"), str) and bool(_OURS.search(hook["command"]))

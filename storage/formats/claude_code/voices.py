"""Tells what the person typed from the machine text that Claude Code records in the user's role."""

import re
from typing import Any

from ninefold.conversation import markup
from ninefold.conversation.rows import Block, Kind, Row, Topic, text_block, text_of
from ninefold.text import strings
from storage.formats.claude_code.records import Record

# People also paste HTML and XML, so only tags that clients and their wrappers are known to write count.
_TAGS = (
    r"system[-_](?:reminder|instruction|message)s?|ide_\w+|local-command-\w+|command-(?:name|message|args|contents)"
    r"|bash-(?:input|stdout|stderr)|[\w-]+[-_]notification|teammate-message|[\w-]+-hook|user-memory-input"
    r"|cross-session-message|channel(?= source=)|tick|persisted-output"
)
_LEADING_TAG = re.compile(rf"(?s)\s*<({_TAGS})(?:\s[^>]*)?>(.*?)(?:</\1>|\Z)")
_REMINDER = re.compile(r"(?s)\n<system-reminder>.*?</system-reminder>")
_MACHINE_OPENINGS = {
    "[Request interrupted": "interrupted",
    "Caveat: The messages below": "caveat",
    "Operation stopped by hook": "hook",
    "Stop hook feedback": "hook",
    "Unknown slash command": "command",
    "Unknown skill": "command",
    "[Image: source:": "image",
}
_SUMMARY_OPENING = "This session is being continued from a previous conversation"
_HAND_OVER = "read the full transcript at"  # The client adds it to a plan; a person who pastes one does not.
_SKILL = re.compile(r"Base directory for this skill: .*?([^/\\\n]+)\n")
# The client adds these again by itself, so they are overhead; or it never sends them.
_NOT_HISTORY = re.compile(
    r"environment|model|date|instructions|session_context|remote_session_change|\w+_delta|skill_listing|prompt_snapshot"
    r"|command_permissions|deferred_tools_record|thinking_stripped|output_style|async_hook_response"
    r"|hook_(?:cancelled|system_message|non_blocking_error|permission_decision)"
)
_OWN_HOOK = "<ninefold-restored>"  # Our hook writes it anew after each compaction, so it is no standing context.


def user_row(id: str, record: Record, blocks: list[Block], time: str) -> Row:
    text = text_of(blocks)
    row = Row(id, Kind.NOTE, text, blocks, time)
    origin = record.origin.get("kind") if isinstance(record.origin, dict) else None
    if ours := markup.kind_of(text):
        row.kind, row.opens = ours, True
    elif record.is_compact_summary or text.startswith(_SUMMARY_OPENING):
        row.kind = Kind.SUMMARY
    elif record.is_meta:
        skill = _SKILL.match(text)
        row.label, row.topic = (skill[1], Topic.SKILL) if skill else ("client", None)
    elif record.plan_content or (text.startswith("Implement the following plan:\n") and _HAND_OVER in text):
        row.kind, row.label, row.topic = Kind.PROMPT, "plan", Topic.PLAN
        row.said = text.partition("\n\nUser feedback on this plan:")[2].strip()
    elif record.is_sidechain:
        row.kind, row.label = Kind.PROMPT, "parent agent"
    elif origin not in (None, "human") or record.prompt_source == "system":
        row.label = str(origin or "client")
    else:
        _attribute(row)
    return row


def attachment_row(id: str, record: Record, time: str, renders: bool) -> Row | None:
    """`renders` is whether this client records the text that it sends. Then one without any is not sent."""
    payload = record.attachment or {}
    kind = str(payload.get("type"))
    rendered = "\n".join(text_of(part.get("content")) for part in record.rendered or () if isinstance(part, dict))
    if _NOT_HISTORY.fullmatch(kind) or (renders and not rendered and kind not in ("file", "queued_command")):
        return None
    if kind == "hook_success" and not rendered:
        sent = payload.get("hookEvent") in ("SessionStart", "UserPromptSubmit")
        if not (sent and payload.get("content")):
            return None
    text = rendered or _reminder(kind, payload)
    row = Row(id, Kind.NOTE, text, [text_block(text)], time, label=kind.replace("_", " "))
    if not rendered:
        row.hidden = 120 if kind.endswith("_reminder") else 45
    if ours := markup.kind_of(text):
        row.kind, row.opens, row.label = ours, True, ""
    elif kind == "queued_command":
        origin = payload.get("origin")
        by_machine = payload.get("isMeta") or (isinstance(origin, dict) and origin.get("kind") != "human")
        if payload.get("commandMode", "prompt") == "prompt" and not by_machine:
            row.said = typed_part(text_of(payload.get("prompt")))[0]
            row.kind = Kind.PROMPT if row.said else Kind.NOTE
    elif kind in ("hook_success", "hook_additional_context") and _OWN_HOOK not in text:
        # What a hook says about one tool call is no standing context.
        if payload.get("hookEvent") in ("SessionStart", "UserPromptSubmit"):
            row.label, row.topic = f"{payload['hookEvent']} hook", Topic.HOOK
    elif isinstance(payload.get("filename"), str):
        row.label = payload["filename"]
    return row


def typed_part(text: str) -> tuple[str, str]:
    """The person's words in a text, and the name of the machine text around them."""
    tags: dict[str, str] = {}
    position = 0
    while found := _LEADING_TAG.match(text, position):
        tags[found[1]], position = found[2].strip(), found.end()
    rest = text[position:].strip()
    if "command-name" in tags:
        arguments = tags.get("command-args")
        return f"{tags['command-name']} {arguments}" if arguments else "", "command"
    if "bash-input" in tags:
        return f"! {tags['bash-input']}", "shell"
    if "user-memory-input" in tags:
        return tags["user-memory-input"], "memory"
    label = next(iter(tags), "").replace("-", " ").replace("_", " ")
    # Only these are put in front of a prompt; text after any other tag is the machine's too.
    if not all(tag.startswith(("ide_", "system")) for tag in tags):
        return "", label
    for opening, name in _MACHINE_OPENINGS.items():
        if rest.startswith(opening):
            return "", name
    return _REMINDER.sub("", rest).strip() if rest.endswith("</system-reminder>") else rest, label


def _attribute(row: Row) -> None:
    parts = [typed_part(str(block.get("text") or "")) for block in row.blocks if block.get("type") == "text"]
    row.said = "\n".join(said for said, _ in parts if said)
    row.label = next((label for _, label in parts if label), "")
    if row.said or not parts:
        row.kind = Kind.PROMPT


def _reminder(kind: str, payload: dict[str, Any]) -> str:
    """Older clients record what an attachment holds, but not their wording of it."""
    content = payload.get("prompt") or payload.get("content") or {k: v for k, v in payload.items() if k != "type"}
    return "\n".join(["<system-reminder>", f"{kind.replace('_', ' ')}:", *strings(content), "</system-reminder>"])

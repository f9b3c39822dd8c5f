"""Tells what the person typed from the machine text that Claude Code records in the user's role."""

import re
from typing import Any

from ninefold.conversation import injected, markup
from ninefold.conversation.rows import Block, Kind, Row, Topic, text_block, text_of
from ninefold.text import strings
from storage.formats.claude_code.records import Record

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
    vouched = record.prompt_source in ("typed", "queued")
    if ours := markup.kind_of(text):
        row.kind, row.opens = ours, True
    elif record.is_compact_summary or (text.startswith(injected.SUMMARY_OPENING) and not vouched):
        row.kind = Kind.SUMMARY
    elif record.is_meta:
        skill = injected.SKILL.match(text)
        row.label, row.topic = (skill[1], Topic.SKILL) if skill else ("client", None)
    elif record.plan_content or injected.is_plan(text):
        row.kind, row.label, row.topic = Kind.PROMPT, "plan", Topic.PLAN
        row.said = injected.plan_feedback(text)
    elif record.is_sidechain:
        row.kind, row.label = Kind.PROMPT, "parent agent"
    elif origin not in (None, "human") or record.prompt_source == "system":
        row.label = str(origin or "client")
    else:
        injected.attribute(row, vouched)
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
            prompt = text_of(payload.get("prompt"))
            row.said, row.shows = injected.typed_part(prompt)[0], injected.shown_in(prompt)
            row.kind = Kind.PROMPT if row.said else Kind.NOTE
    elif kind in ("hook_success", "hook_additional_context") and _OWN_HOOK not in text:
        # What a hook says about one tool call is no standing context.
        if payload.get("hookEvent") in ("SessionStart", "UserPromptSubmit"):
            row.label, row.topic = f"{payload['hookEvent']} hook", Topic.HOOK
    elif isinstance(payload.get("filename"), str):
        row.label, row.shows = payload["filename"], [payload["filename"]]
    return row


def _reminder(kind: str, payload: dict[str, Any]) -> str:
    """Older clients record what an attachment holds, but not their wording of it."""
    content = payload.get("prompt") or payload.get("content") or {k: v for k, v in payload.items() if k != "type"}
    return "\n".join(["<system-reminder>", f"{kind.replace('_', ' ')}:", *strings(content), "</system-reminder>"])

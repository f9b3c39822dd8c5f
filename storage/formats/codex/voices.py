"""Tells what the person typed from what Codex puts into the conversation."""

import re

from ninefold.conversation import injected, markup
from ninefold.conversation.rows import Kind, Row, Topic, text_of
from storage.formats.codex import items
from storage.formats.codex.rollout import Json, part, text

_TAG = re.compile(r"\s*<([a-z_]+)[ >]")
_STANDING_TAGS = ("environment_context", "user_instructions", "recommended_plugins")
_STANDING_KINDS = ("agents_md.", "environments.", "plugins.recommend")
# People also paste HTML and XML, so only tags that Codex is known to write count.
_EVENT_TAGS = re.compile(
    r"turn_aborted|\w+_(?:notification|reminder|notice|delegation)|skill|user_action|user_shell_command|hook_prompt"
    r"|codex_internal_context|goal_context|heartbeat|ide_selection"
)
_WARNINGS = ("Warning: apply_patch was requested via", "Warning: The maximum number of unified exec processes")
_IMAGE_FRAME = re.compile(r"</?image(?: [^\n]*)?>")
_PROJECT_RULES = re.compile(r"# AGENTS\.md instructions(?: for .*)?\n")
_ANSWER = re.compile(r'"answer"\s*:\s*("(?:[^"\\]|\\.)*+")')


def is_overhead(item: Json) -> bool:
    """Whether it is among the instructions that Codex sends again whenever they are missing."""
    if item.get("type") != "message" or item.get("role") == "assistant":
        return item.get("type") == "additional_tools"
    spoken = _spoken(item)
    if item.get("role") == "user":
        return bool(spoken) and all(_is_standing(*piece) for piece in spoken)
    return not any(kind.startswith("hooks.") or _EVENT_TAGS.fullmatch(_tag(words)) for words, kind in spoken[:1])


def user_row(id: str, item: Json, time: str) -> Row:
    """For a message that is neither the model's nor overhead."""
    blocks, spoken = items.blocks_of(item), _spoken(item)
    row = Row(id, Kind.NOTE, text_of(blocks), blocks, time, native=[item])
    first, origin = spoken[0] if spoken else ("", "")
    tag = _tag(first)
    if origin != "user.text" and (ours := markup.kind_of(row.text)):
        row.kind, row.opens = ours, True
    elif origin == "compaction.summary" or (not origin and first.startswith(injected.HANDED_OVER_SUMMARY)):
        row.kind = Kind.SUMMARY
    elif item.get("type") == "agent_message":
        row.label = f"agent {text(item, 'author')}".strip()
    elif origin.startswith("hooks."):
        row.label, row.topic = "hook", Topic.HOOK
    elif tag == "skill" and origin != "user.text":
        row.label, row.topic = injected.inside(first, "name"), Topic.SKILL
    else:
        row.said = "\n".join(filter(None, (_typed(*piece) for piece in spoken)))
        row.shows = [source for words, _ in spoken for source in injected.shown_in(words)]
        if item.get("role") == "user" and (row.said or len(spoken) < len(blocks)):
            row.kind = Kind.PROMPT
        else:
            row.said, row.label = "", tag.replace("_", " ") or "client"
    return row


def _spoken(item: Json) -> list[tuple[str, str]]:
    """Each text of a message with who wrote it, where Codex recorded that."""
    blocks = items.blocks_of(item)
    kinds = part(item, "internal_chat_message_metadata_passthrough").get("content_item_kinds")
    kinds = kinds if isinstance(kinds, list) and len(kinds) == len(blocks) else ["unknown"] * len(blocks)
    texts = [(block["text"], str(kind)) for block, kind in zip(blocks, kinds, strict=True) if block["type"] == "text"]
    return [(words, "" if kind == "unknown" else kind) for words, kind in texts]


def _tag(message: str) -> str:
    found = _TAG.match(message)
    return found[1] if found else ""


def _is_standing(message: str, kind: str) -> bool:
    if kind:
        return kind.startswith(_STANDING_KINDS) or (kind != "user.text" and _tag(message) in _STANDING_TAGS)
    return bool(_PROJECT_RULES.match(message)) or _is_wrapped(message, _tag(message) in _STANDING_TAGS)


def _is_wrapped(message: str, known: object) -> bool:
    """Words after the closing tag are those of a person who pasted it."""
    return bool(known) and message.rstrip().endswith(f"</{_tag(message)}>")


def _typed(message: str, kind: str) -> str:
    """The person's words in one text of a message."""
    tag = _tag(message)
    if _is_wrapped(message, tag == "user_shell_command"):
        return f"! {injected.inside(message, 'command')}"
    if _is_wrapped(message, tag == "send_user_message_question_reply"):
        return "\n".join(text(items.parsed(f'{{"it":{answer}}}'), "it") for answer in _ANSWER.findall(message))
    if kind not in ("", "user.text") or _IMAGE_FRAME.fullmatch(message):
        return ""
    if not kind and (_is_wrapped(message, _EVENT_TAGS.fullmatch(tag)) or message.startswith(_WARNINGS)):
        return ""
    if editor := injected.editor_part(message):
        return message.removeprefix(editor).strip()
    return "" if _is_standing(message, kind) else message.strip()

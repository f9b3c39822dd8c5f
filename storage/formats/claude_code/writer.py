"""Writes rows as a session that Claude Code resumes."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from ninefold.conversation.messages import exchanges
from ninefold.conversation.rows import Kind, Row
from storage.formats import jsonl
from storage.formats.claude_code.checkpoints import Checkpoint, checkpoint_records
from storage.formats.claude_code.reader import SYNTHETIC
from storage.formats.claude_code.records import Voice
from storage.formats.format import Transcript

Json = dict[str, Any]
# Any usage left from the old context would make the client compact again at once.
NO_USAGE = {"input_tokens": 0, "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0, "output_tokens": 0}


def session_bytes(source: Transcript, id: str, rows: Sequence[Row], tokens: int) -> bytes:
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    shared = {key: source.details[key] for key in ("version", "gitBranch", "slug") if source.details.get(key)}
    shared |= {"isSidechain": False, "userType": "external", "entrypoint": "cli", "cwd": source.cwd, "sessionId": id}
    bodies = list(_bodies(rows, source.conversation.model))
    if choice := source.details.get("largeWindow"):  # Without it the client resumes in the small window.
        bodies.insert(0, ({"type": "attachment", "attachment": choice}, None))
    if rows[0].kind is Kind.SUMMARY:
        metadata = {"trigger": "manual", "preTokens": _last_size(source), "postTokens": tokens}
        boundary: Json = {
            "type": "system",
            "subtype": "compact_boundary",
            "content": "Conversation compacted",
            "level": "info",
        }
        boundary |= {"logicalParentUuid": source.details.get("leaf"), "compactMetadata": metadata}
        bodies.insert(0, (boundary, None))
    records: list[Json] = []
    checkpoints = []
    parent = None
    for body, row in bodies:
        uuid = str(uuid4())
        if row and isinstance(row.native, Checkpoint):
            checkpoints.append((uuid, row.native))
        records.append({"parentUuid": parent, **body, "uuid": uuid, "timestamp": now, **shared})
        parent = uuid
    if not checkpoints and (latest := source.details.get("checkpoint")):
        # With it the client goes on tracking the same files, so its later checkpoints fit the earlier ones.
        checkpoints = [(next(record["uuid"] for record in records if record["type"] == "user"), latest)]
    records += checkpoint_records(checkpoints)
    records.append({"type": "last-prompt", "leafUuid": parent, "explicit": True, "sessionId": id})
    if source.title:
        records.append({"type": "custom-title", "customTitle": source.title, "sessionId": id})
    return jsonl.encoded(records)


def _last_size(source: Transcript) -> int:
    return next((row.reply.input for row in reversed(source.conversation.context) if row.reply and row.reply.input), 0)


def _bodies(rows: Sequence[Row], model: str) -> Iterator[tuple[Json, Row | None]]:
    groups = exchanges(rows)
    for exchange in groups:
        message_id = f"msg_{uuid4().hex[:24]}"
        stop = "tool_use" if any(row.result for row in exchange.reply) else "end_turn"
        for row in exchange.reply:
            bridge = row.kind is Kind.BRIDGE
            message = {"id": message_id, "type": "message", "role": "assistant", "content": row.blocks}
            message |= {"model": model or SYNTHETIC, "stop_reason": stop}
            body: Json = {"type": "assistant", "message": {**message, "stop_sequence": None, "usage": NO_USAGE}}
            yield body | {"ninefold": Voice(row.kind)} if bridge else body, None
        for row in exchange.reply:
            if row.result:
                yield {"type": "user", "message": {"role": "user", "content": [row.result]}}, None
        # After a last reply, a user record would make the client invent an answer to it; an attachment does not.
        trailing = exchange is groups[-1] and stop == "end_turn" and all(map(_is_plain_note, exchange.then))
        for row in exchange.then:
            body = _attachment(row) if trailing and exchange.reply else _user(row)
            said = None if row.said == row.text else row.said
            voice = Voice(row.kind, row.label, row.topic, said, tuple(row.shows), row.opens)
            yield body | {"ninefold": voice}, row


def _is_plain_note(row: Row) -> bool:
    return row.kind in (Kind.NOTE, Kind.ATTACHMENT) and [block["type"] for block in row.blocks] == ["text"]


def _user(row: Row) -> Json:
    plain = [block["type"] for block in row.blocks] == ["text"]
    body: Json = {"type": "user", "message": {"role": "user", "content": row.text if plain else row.blocks}}
    if row.kind is Kind.SUMMARY:
        return body | {"isCompactSummary": True, "isVisibleInTranscriptOnly": True}
    return body if row.kind is Kind.PROMPT else body | {"isMeta": True}


def _attachment(row: Row) -> Json:
    # Current clients send `rendered` as it is; older ones word the payload themselves.
    payload = {"type": "hook_additional_context", "content": [row.text], "hookName": "ninefold"}
    payload |= {"hookEvent": "SessionStart", "toolUseID": "ninefold"}
    rendered = {"rendered": [{"content": row.text}], "renderedRole": "user"}
    return {"type": "attachment", "attachment": payload, **rendered}

"""Writes a new thread: a copy of the source's records, then a compaction that leaves exactly the given rows."""

import re
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from io import BytesIO
from secrets import randbits
from typing import BinaryIO
from uuid import UUID

from ninefold.conversation.messages import exchanges
from ninefold.conversation.rows import Kind, Row
from ninefold.errors import NinefoldError
from storage.formats import jsonl
from storage.formats.codex import items
from storage.formats.codex.rollout import MARK, Json, Rollout, text
from storage.formats.format import Transcript

NO_USAGE = {"input_tokens": 0, "cached_input_tokens": 0, "output_tokens": 0, "reasoning_output_tokens": 0}
# The copy stands alone and is the person's own thread, whatever the source was.
_KINSHIP = re.compile(r"history_base|forked_from_.*|parent_thread_id|agent_(?:nickname|role|path|type)|subagent_.*")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def thread_id() -> str:
    """A version 7 UUID, which sorts by time as Codex's own do."""
    return str(UUID(int=time.time_ns() // 10**6 << 80 | 7 << 76 | randbits(12) << 64 | 2 << 62 | randbits(62)))


def rollout_bytes(source: Transcript, stream: BinaryIO, id: str, rows: Sequence[Row], tokens: int) -> bytes:
    rollout = Rollout(source.path, stream, source.details["stored"])
    if not rollout.meta:
        cause = f"{source.path} has lost its first record, without which Codex resumes nothing."
        raise NinefoldError(cause, "Export the draft instead, or restore the file.")
    numbered = rollout.meta.get("history_mode") == "paginated"
    data = BytesIO()
    for ordinal, record in enumerate(_records(source, rollout, id, rows, tokens)):
        head = {"timestamp": record.get("timestamp", "")} | ({"ordinal": ordinal} if numbered else {})
        data.write(jsonl.encoded([{**head, **record, **head}]))
    return data.getvalue()


def _records(source: Transcript, rollout: Rollout, id: str, rows: Sequence[Row], tokens: int) -> Iterator[Json]:
    stamp = now()
    meta = {key: value for key, value in rollout.meta.items() if not _KINSHIP.fullmatch(key)}
    meta |= {"id": id, "session_id": id, "timestamp": stamp}
    meta[MARK] = {"title": source.title, "spawn": source.details["spawn"]}
    if source.subagent:
        meta |= {"source": "cli", "thread_source": "user"}
    yield {"timestamp": stamp, "type": "session_meta", "payload": meta}
    for record in rollout:
        # Codex ignores saved settings that name another thread.
        if record.get("type") in ("event_msg", "token_usage_record") and isinstance(record.get("payload"), dict):
            record["payload"] |= {key: id for key in ("thread_id", "session_id") if text(record["payload"], key)}
        yield record
    for kind, payload in _as_a_turn(source, id, rows, tokens, rollout.meta.get("history_mode") == "paginated"):
        yield {"timestamp": stamp, "type": kind, "payload": payload}


def _as_a_turn(
    source: Transcript, id: str, rows: Sequence[Row], tokens: int, paginated: bool
) -> Iterator[tuple[str, Json]]:
    """Like /compact. As part of the turn before it, it would be ignored if that turn was rolled back."""
    turn = {"turn_id": thread_id()}
    yield "event_msg", {"type": "task_started", **turn, "model_context_window": source.window or None}
    yield from _checkpoint(source, id, rows, tokens, turn)
    marker = {"thread_id": id, **turn, "item": {"type": "ContextCompaction", "id": thread_id()}}
    yield "event_msg", {"type": "item_completed", **marker} if paginated else {"type": "context_compacted"}
    yield "event_msg", {"type": "task_complete", **turn, "last_agent_message": None}


def _checkpoint(source: Transcript, id: str, rows: Sequence[Row], tokens: int, own: Json) -> Iterator[tuple[str, Json]]:
    harness, world, turn = (source.details[key] for key in ("harness", "world", "turn"))
    # With all three, Codex knows that the model has its instructions. With none, it sends them afresh.
    primed = bool(harness and world and turn)
    history: list[Json] = list(harness) if primed else []
    marks = []
    for exchange in exchanges(rows):
        outputs: list[Json] = []
        for row in exchange.reply:
            item, *output = items.call_items(row) if row.tool else [items.message_item(row)]
            marks.append(_mark(row, len(history)))
            history.append(item)
            outputs += output
        history += outputs
        for row in exchange.then:
            marks.append(_mark(row, len(history)))
            history.append(items.message_item(row))
    summary = next((row.text for row in rows if row.kind is Kind.SUMMARY), "")
    yield "compacted", {"message": summary, "replacement_history": history, MARK: {"id": id, "rows": marks}}
    if primed:
        yield "world_state", {"full": True, "state": world}
        yield "turn_context", turn | own
    # The old count would make Codex compact again at once.
    spent = {**NO_USAGE, "total_tokens": 0, **source.details["spent"]}
    info = {"total_token_usage": spent, "last_token_usage": {**NO_USAGE, "total_tokens": tokens}}
    info_with_window = {**info, "model_context_window": source.window or None}
    yield "event_msg", {"type": "token_count", "info": info_with_window, "rate_limits": None}


def _mark(row: Row, item: int) -> Json:
    failed = bool(row.result and row.result.get("is_error"))
    return {"item": item, "id": row.id, "kind": row.kind, "said": bool(row.said), "failed": failed, "opens": row.opens}

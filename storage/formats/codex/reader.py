"""Turns a rollout's records into a transcript, in one pass."""

from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from ninefold.conversation.history import Conversation
from ninefold.conversation.rows import Kind, Reply, Row
from storage.formats.codex.history import History
from storage.formats.codex.home import UUID
from storage.formats.codex.rollout import MARK, Json, Rollout, number, part, text
from storage.formats.format import Stored, Transcript

USUAL_OVERHEAD = 10_000
USUAL_MODEL = "gpt"


def read(path: Path, stream: BinaryIO, stored: Stored) -> Transcript:
    rollout = Rollout(path, stream, stored)
    meta = rollout.meta
    reader = _Reader(meta)
    for record in rollout:
        reader.add(record)
    history = reader.history
    project = reader.first_folder or text(meta, "cwd")
    rows = list(history.rows.values())
    model = history.model or USUAL_MODEL
    return Transcript(
        text(meta, "id"),
        path,
        Conversation(rows, history.context, history.compactions, model, project, USUAL_OVERHEAD),
        title=reader.title,
        cwd=text(meta, "cwd") or project,
        updated=reader.time,
        window=reader.window,
        subagent=isinstance(meta.get("source"), dict) and "subagent" in meta["source"],
        unreadable=rollout.unreadable,
        notices=rollout.notices + _losses(history),
        details={
            "ancestors": list(rollout.ancestors),
            "stored": stored,
            "harness": history.harness,
            "world": reader.world,
            "turn": reader.turn,
            "spent": reader.spent,
            "spawn": reader.spawn,
        },
    )


class _Reader:
    def __init__(self, meta: Json) -> None:
        self.history = History()
        self.history.calls.folder = text(meta, "cwd")
        self.title = text(part(meta, MARK), "title")
        self.time = self.first_folder = ""
        self.window = self.size = 0
        self.world: Json = {}  # What the model has been told about its surroundings.
        self.turn: Json = {}
        self.spent: Json = {}
        # A sub-agent can start with a copy of its parent's history, in which the prompts are still the person's.
        self.spawn = part(part(meta, MARK), "spawn")
        if "subagent" in part(meta, "source"):
            self.spawn = {"time": text(meta, "timestamp"), "forked": bool(meta.get("forked_from_id"))}
        self._inheriting = bool(self.spawn.get("forked"))
        self.history.delegated = bool(self.spawn) and not self._inheriting
        self._counted: tuple[Json, Json] = ({}, {})
        self._unmetered: list[Row] = []  # The rows of the latest reply, until its usage comes.
        self._early: Json = {}
        self._idle = False  # Whether the turn has added nothing but a compaction.
        self._compactions = 0

    def add(self, record: Json) -> None:
        payload, history = part(record, "payload"), self.history
        self.time = text(record, "timestamp") or self.time
        match record.get("type"):
            case "response_item":
                if row := history.add(payload, self.time):
                    self._note(row)
            case "event_msg":
                self._event(payload)
            case "turn_context":
                self.turn, history.model = payload, text(payload, "model") or history.model
                history.calls.folder = text(payload, "cwd") or history.calls.folder
                self.first_folder = self.first_folder or history.calls.folder
            case "world_state" if self.world or payload.get("full"):
                self.world = _patched({} if payload.get("full") else self.world, part(payload, "state"))
            case "compacted" if isinstance(payload.get("message"), str):  # Codex skips one without.
                history.compact(payload, self.time, self.size)
                self.world, self.turn, self._early, self._unmetered = {}, {}, {}, []
                self._inheriting &= MARK not in payload

    def _note(self, row: Row) -> None:
        self._idle = self._idle and row.kind is not Kind.PROMPT
        if row.kind is Kind.PROMPT:
            self._early, self._unmetered = {}, []
        elif row.reply and self._early:
            _meter(row.reply, [row], self._early)
            self._early = {}
        elif row.reply and not row.reply.input:
            if self._unmetered and self._unmetered[0].reply is not row.reply:
                self._unmetered = []
            self._unmetered.append(row)

    def _event(self, event: Json) -> None:
        history = self.history
        match event.get("type"):
            case "token_count":
                self._count(part(event, "info"))
            case "task_started" | "turn_started":
                self.window = number(event, "model_context_window") or self.window
                self._idle, self._compactions = True, len(history.compactions)
                if self._inheriting and not _began_before(text(event, "turn_id"), text(self.spawn, "time")):
                    self._inheriting, history.delegated = False, True
            case "task_complete" | "turn_complete" if self._idle and len(history.compactions) > self._compactions:
                history.compactions[-1].trigger = "manual"  # /compact is a turn of its own.
            case "thread_rolled_back":
                history.roll_back(number(event, "num_turns"))
            case "thread_name_updated":
                self.title = text(event, "thread_name")
            case "exec_command_end" | "patch_apply_end":
                history.calls.witness(event, history.by_call_id.get(text(event, "call_id")))
            case "item_completed" if text(item := part(event, "item"), "type") in ("CommandExecution", "FileChange"):
                history.calls.witness(item, history.by_call_id.get(text(item, "id")))
            case "item_completed" | "sub_agent_activity":
                item = part(event, "item") or event
                call = history.by_call_id.get(text(item, "id") or text(item, "event_id"))
                if call and call.tool:
                    call.tool.agent = text(item, "agent_thread_id") or call.tool.agent

    def _count(self, info: Json) -> None:
        usage, spent = part(info, "last_token_usage"), part(info, "total_token_usage")
        self.window = number(info, "model_context_window") or self.window
        # The last figures are repeated whenever the rate limits are.
        if not usage or (usage, spent) == self._counted:
            return
        self._counted, self.spent, self.size = (usage, spent), spent or self.spent, number(usage, "total_tokens")
        if not number(usage, "input_tokens"):
            return
        if self._unmetered and (reply := self._unmetered[0].reply):
            _meter(reply, self._unmetered, usage)
        else:  # Early clients count a reply before they record it.
            self._early = usage
        self._unmetered, self.history.reply = [], None


def _meter(reply: Reply, rows: list[Row], usage: Json) -> None:
    reply.input, reply.output = number(usage, "input_tokens"), number(usage, "output_tokens")
    if rows[0].kind is Kind.THINKING:
        rows[0].hidden = number(usage, "reasoning_output_tokens")


def _patched(state: Json, patch: Json) -> Json:
    """A JSON merge patch, as in RFC 7386. A whole state is taken as it is, nulls included."""
    if not state:
        return patch
    merged = state | {
        key: _patched(part(state, key), value) if isinstance(value, dict) else value for key, value in patch.items()
    }
    return {key: value for key, value in merged.items() if value is not None or key not in patch}


def _began_before(turn: str, time: str) -> bool:
    """A turn's id starts with the millisecond at which it began."""
    try:
        limit = datetime.fromisoformat(time).timestamp() * 1000
    except ValueError:
        return False
    return bool(UUID.fullmatch(turn)) and int(turn[:8] + turn[9:13], 16) < limit


def _losses(history: History) -> list[str]:
    notices = []
    for event in history.compactions[-1:]:
        request = next((row for row in reversed(event.before) if row.kind is Kind.PROMPT), None)
        if (
            request
            and event.id not in history.ours
            and not any(row.kind is Kind.SUMMARY or row.id == request.id for row in event.after)
        ):
            notices.append(
                f"Codex's last compaction kept neither a summary nor your request in #{request.number}. "
                "Roll it back, or compact again from the full history."
            )
    return notices

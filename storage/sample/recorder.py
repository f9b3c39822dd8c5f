"""Writes the sample's turns as Claude Code records, each reply with the usage that its context would cost."""

from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any
from uuid import UUID

from ninefold.conversation.rows import Block, Kind, Row, text_block
from ninefold.tokens.counter import counter_for

MODEL = "claude-opus-4-6"
OVERHEAD = 21_800


class Recorder:
    def __init__(self, project: Path, start: datetime) -> None:
        self.records: list[dict[str, Any]] = []
        self._random = Random(9)
        self.id = self.new_id()
        self._shared = {"isSidechain": False, "userType": "external", "entrypoint": "cli", "cwd": str(project)}
        self._shared |= {"sessionId": self.id, "version": "2.1.358", "gitBranch": "fix/checkout-rounding"}
        self._clock = start
        self._context, self._cached = OVERHEAD, 0

    def new_id(self) -> str:
        return str(UUID(int=self._random.getrandbits(128), version=4))

    def prompt(self, text: str, **fields: object) -> None:
        self._context += _cost([text_block(text)])
        self._add("user", 70, message={"role": "user", "content": text}, **fields)

    def hook(self, text: str) -> None:
        sent = f"<system-reminder>\nSessionStart hook additional context: {text}\n</system-reminder>"
        self._context += _cost([text_block(sent)])
        payload = {"type": "hook_additional_context", "content": [text], "hookEvent": "SessionStart"}
        self._add("attachment", 1, attachment=payload, rendered=[{"content": sent}], renderedRole="user")

    def reply(self, blocks: list[Block]) -> None:
        written = _cost(blocks)
        usage = {"input_tokens": 3, "cache_creation_input_tokens": self._context - self._cached - 3}
        usage |= {"cache_read_input_tokens": self._cached, "output_tokens": written}
        self._cached, self._context = self._context - 3, self._context + written
        stop = "tool_use" if blocks[-1]["type"] == "tool_use" else "end_turn"
        message = {"id": f"msg_{self.new_id()[-12:]}", "type": "message", "role": "assistant", "model": MODEL}
        for block in blocks:
            self._add("assistant", 12, message={**message, "content": [block], "stop_reason": stop, "usage": usage})

    def result(self, call: Block, output: str, failed: bool) -> None:
        block = {"type": "tool_result", "tool_use_id": call["id"], "content": output, "is_error": failed}
        self._context += _cost([], block)
        self._add("user", 3, message={"role": "user", "content": [block]})

    def _add(self, type: str, seconds: int, **fields: object) -> None:
        self._clock += timedelta(seconds=seconds)
        record = {"parentUuid": self.records[-1]["uuid"] if self.records else None, "type": type, **fields}
        time = f"{self._clock:%Y-%m-%dT%H:%M:%S}.000Z"
        self.records.append({**record, "uuid": self.new_id(), "timestamp": time, **self._shared})


def _cost(blocks: list[Block], result: Block | None = None) -> int:
    return counter_for(MODEL).rows([Row("", Kind.NOTE, "", blocks, result=result)])

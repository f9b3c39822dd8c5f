"""Messages typed while the agent works. Some clients record one only as it enters and leaves their queue."""

import re
from collections import deque

from ninefold.conversation.injected import typed_part
from ninefold.conversation.rows import Kind, Row, text_block, text_of
from storage.formats.claude_code.records import Record

_NOT_WORDS = re.compile(r'/[\w:-]+$|\{"task_id"')  # A bare command, or a background task's report.


class Queue:
    def __init__(self) -> None:
        self._waiting: deque[str] = deque(maxlen=200)
        self._delivered: deque[Row] = deque(maxlen=20)
        self._starts_turn = False

    def follow(self, record: Record) -> Row | None:
        """A row for the person's words, if this operation handed them to the model in mid-turn."""
        text = text_of(record.content) if record.content else ""
        if record.operation == "enqueue":
            self._waiting.append(text)
        elif record.operation == "popAll" and not text:  # The person took them back to edit them.
            self._waiting.clear()
        elif text in self._waiting or (self._waiting and not text):
            text = text or self._waiting[0]
            self._waiting.remove(text)
            self._starts_turn |= record.operation == "dequeue"
            said = typed_part(text)[0] if record.operation == "remove" else ""
            if said and not _NOT_WORDS.match(said):
                time = str(record.timestamp or "")
                id = f"queued {time} {len(self._waiting)}"
                self._delivered.append(Row(id, Kind.PROMPT, said, [text_block(said)], time, said=said))
                return self._delivered[-1]
        return None

    def known_as(self, row: Row, record: Record, latest: Row | None) -> Row | None:
        """The row that this message got when it left the queue, if the client records it a second time."""
        if not row.said:
            return None
        if record.type == "user":
            if not self._starts_turn:  # Typed at an idle prompt: what still waits died with an earlier client.
                self._waiting.clear()
            self._starts_turn = False
        known = next((other for other in reversed(self._delivered) if other.said == row.said), None)
        if known and (record.type == "attachment" or (latest and latest.reply is None)):
            self._delivered.remove(known)
            return known
        return None

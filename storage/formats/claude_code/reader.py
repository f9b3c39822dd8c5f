"""Turns a session file's records into rows, in one pass."""

from collections import deque
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import asdict

from ninefold.conversation.builder import RowBuilder, reply_of
from ninefold.conversation.history import Conversation, numbered
from ninefold.conversation.rows import Block, Kind, Reply, Row, text_block, text_of
from storage.formats import jsonl
from storage.formats.claude_code import tools, voices
from storage.formats.claude_code.chain import Chain, Cut, Node
from storage.formats.claude_code.records import DECODER, Boundary, Message, Record
from storage.formats.format import Transcript

SYNTHETIC = "<synthetic>"
USUAL_OVERHEAD = 20_000


def read(path: Path, stream: BinaryIO) -> Transcript:
    transcript = Transcript("", path, Conversation([], []))
    reader = _Reader()
    for record in jsonl.records(stream, DECODER, transcript.unreadable):
        reader.add(record)
    reader.finish(transcript)
    return transcript


class _Reader:
    def __init__(self) -> None:
        self.builder = RowBuilder(tools.describe)
        self.chain = Chain()
        self.titles: dict[str, str] = {}
        self.first: Record | None = None
        self.last = Record()
        self.slug = self.model = ""
        self.reply = Reply("")
        self.queue: deque[str] = deque()
        self.unqueued: list[Row] = []
        self.just_compacted = False

    def add(self, record: Record) -> None:
        if record.type in ("user", "assistant", "attachment", "system"):
            self.first = self.first or record
            # Early clients wrote subagents into the main file; a subagent's own file holds nothing else.
            if record.is_sidechain and not self.first.is_sidechain:
                return
            node = self._link(record, speaks=True)
            if node:
                self.last = record
                self.slug = record.slug or self.slug
                self._add_rows(record, node)
        elif record.type == "last-prompt":
            if record.leaf_uuid:
                self.chain.pointer = (record.leaf_uuid, bool(record.explicit), len(self.chain.nodes))
        elif record.type == "queue-operation":
            self._queue(record)
        elif title := record.custom_title or record.ai_title or (record.type == "summary" and record.summary):
            self.titles[record.type] = str(title)
        elif record.uuid:
            self._link(record, speaks=False)

    def finish(self, transcript: Transcript) -> None:
        first, last = self.first or Record(), self.last
        rows = numbered(self.builder.rows)
        context, compactions = self.chain.resolve(rows)
        transcript.conversation = Conversation(rows, context, compactions, self.model, first.cwd or "", USUAL_OVERHEAD)
        transcript.id = last.session_id or ""
        transcript.title = next(filter(None, map(self.titles.get, ("custom-title", "ai-title", "summary"))), "")
        transcript.cwd, transcript.updated = first.cwd or "", str(last.timestamp or "")
        transcript.subagent = bool(first.is_sidechain)
        transcript.details = {
            "version": last.version,
            "gitBranch": last.git_branch,
            "slug": self.slug,
            "leaf": last.uuid,
        }
        transcript.notices += [
            f"A record before #{number} is missing, so Claude Code resumes without the messages before it. "
            "Compacting bridges the gap: the summary covers them, in file order."
            for number in self.chain.gaps
            if number > 1
        ]

    def _link(self, record: Record, speaks: bool) -> Node | None:
        nodes = self.chain.nodes
        if not record.uuid or record.uuid in nodes:  # Clients sometimes append old records again.
            return None
        node = nodes[record.uuid] = Node(record.uuid, record.parent_uuid, len(nodes), speaks, [])
        return node

    def _add_rows(self, record: Record, node: Node) -> None:
        time, message = str(record.timestamp or ""), record.message
        if isinstance(message, Message):
            blocks = [text_block(message.content)] if isinstance(message.content, str) else message.content or []
            if record.type == "assistant":
                self._assistant(record, message, blocks, node, time)
            else:
                self._user(record, blocks, node, time)
        elif record.attachment:
            self._keep(voices.attachment_row(node.uuid, record, time), node, record)
        elif record.subtype == "compact_boundary":
            metadata = record.compact_metadata or Boundary()
            self.chain.cuts.append(Cut(node, record.logical_parent_uuid, metadata, time, len(self.builder.rows)))
            node.parent = None
            self.just_compacted = True
        elif record.subtype == "local_command" and isinstance(record.content, str):
            self._keep(voices.user_row(node.uuid, record, [text_block(record.content)], time), node, record)

    def _assistant(self, record: Record, message: Message, blocks: list[Block], node: Node, time: str) -> None:
        synthetic = message.model == SYNTHETIC
        usage = asdict(message.usage) if message.usage and not synthetic else None
        reply = reply_of(message.id or node.uuid, "" if synthetic else message.model or "", usage)
        # One reply is recorded block by block, and only a record with a stop reason has its final size.
        if reply.id != self.reply.id or (reply.id == "REDACTED" and reply.input != self.reply.input):
            self.reply = Reply(reply.id, reply.model)
        self.reply.input = reply.input or self.reply.input
        self.reply.output = max(self.reply.output, reply.output if message.stop_reason else 0)
        self.model = reply.model or self.model
        for index, block in enumerate(blocks):
            row = self.builder.assistant(f"{node.uuid}.{index}", block, self.reply, time)
            node.rows.append(row)
            if record.ninefold == Kind.BRIDGE or (synthetic and row.text == "No response requested."):
                row.kind = Kind.BRIDGE
        self.just_compacted = False

    def _user(self, record: Record, blocks: list[Block], node: Node, time: str) -> None:
        own = []
        for index, block in enumerate(blocks):
            if block.get("type") != "tool_result":
                own.append(block)
            elif call := self.builder.answer(block):
                node.answers = call
                tools.complete(call, record.tool_use_result)
            else:
                text = text_of(block.get("content"))
                self.builder.add(Row(f"{node.uuid}.{index}", Kind.NOTE, text, [text_block(text)], time, label="result"))
        if own:
            self._keep(voices.user_row(node.uuid, record, own, time), node, record)

    def _keep(self, row: Row | None, node: Node, record: Record) -> None:
        if row is None:
            return
        if record.ninefold in (Kind.NOTE, Kind.ATTACHMENT):
            row.kind = Kind(record.ninefold)
        elif self.just_compacted and (row.kind is Kind.NOTE or row.said.startswith("/compact")):
            row.kind = Kind.ATTACHMENT
        elif row.kind is Kind.PROMPT:
            self.just_compacted = False
        # A queued message already has its row, and so its number, from when it left the queue.
        queued = next((other for other in self.unqueued if other.said == row.said), None)
        if queued and self.builder.rows[-1].reply is None:
            self.unqueued.remove(queued)
            queued.text, queued.blocks, queued.hidden = row.text, row.blocks, row.hidden
        else:
            queued = self.builder.add(row)
        node.rows.append(queued)

    def _queue(self, record: Record) -> None:
        """Some clients record a message typed in mid-turn only as it enters and leaves their queue."""
        text = text_of(record.content) if record.content else ""
        if record.operation == "enqueue":
            self.queue.append(text)
        elif record.operation == "popAll":
            self.queue.clear()
        elif self.queue:
            text = text if text in self.queue else self.queue[0]
            self.queue.remove(text)
            said = voices.typed_part(text)[0]
            if record.operation == "remove" and said and not said.startswith(("/", '{"task_id"')):
                time = str(record.timestamp or "")
                row = Row(f"queued {time} {len(self.queue)}", Kind.PROMPT, said, [text_block(said)], time, said=said)
                self.unqueued = [*self.unqueued[-20:], self.builder.add(row)]

"""Turns a session file's records into rows, in one pass."""

from collections.abc import Sequence
from pathlib import Path
from sys import intern
from typing import BinaryIO

from msgspec.structs import asdict

from ninefold.conversation.builder import RowBuilder, reply_of
from ninefold.conversation.history import Conversation, numbered
from ninefold.conversation.rows import Block, Kind, Reply, Row, text_block, text_of
from storage.formats import jsonl
from storage.formats.claude_code import tools, voices
from storage.formats.claude_code.chain import Chain, Cut, Node
from storage.formats.claude_code.checkpoints import Checkpoint
from storage.formats.claude_code.queue import Queue
from storage.formats.claude_code.records import DECODER, Boundary, Message, Record
from storage.formats.format import Transcript

SYNTHETIC = "<synthetic>"
USUAL_OVERHEAD = 20_000
EMPTIED: list[Block] = []


def read(path: Path, stream: BinaryIO, skim: bool = False) -> Transcript:
    """With `skim`, each compaction empties the replies that it left behind."""
    transcript = Transcript("", path, Conversation([], []))
    reader = _Reader(path.stem, skim)
    for record in jsonl.records(stream, DECODER, transcript.unreadable):
        reader.add(record)
    reader.finish(transcript)
    return transcript


class _Reader:
    def __init__(self, session: str, skim: bool) -> None:
        self.session, self.skim = session, skim
        self.builder = RowBuilder(tools.describe)
        self.chain = Chain()
        self.titles: dict[str, str] = {}
        self.first: Record | None = None
        self.last = Record()
        self.slug = self.model = ""
        self.large_window: Block | None = None  # The attachment that names the model, if with the 1M window.
        self.reply = Reply("")
        self.about_reply: object = None
        self.queue = Queue()
        self.early: dict[str, tuple[Block, Record, Node]] = {}  # Results that were written before their calls.
        self.checkpoints: dict[str, Checkpoint] = {}
        self.backups: dict[str, str] = {}
        self.just_compacted = False
        self.renders = False
        self.shell_command: Sequence[str] = ()

    def add(self, record: Record) -> None:
        if record.type in ("user", "assistant", "attachment", "system"):
            self.first = self.first or record
            # Early clients wrote subagents into the main file; a subagent's own file holds nothing else.
            if record.is_sidechain and not self.first.is_sidechain:
                return
            if node := self.chain.link(record.uuid, record.parent_uuid, True, str(record.timestamp or "")):
                self.last = record
                self.slug = record.slug or self.slug
                self._add_rows(record, node)
        elif record.type == "last-prompt":
            if record.leaf_uuid:
                self.chain.pointer = (record.leaf_uuid, bool(record.explicit), len(self.chain.nodes))
        elif record.type == "queue-operation":
            if row := self.queue.follow(record):
                self.builder.add(row)
        elif record.type in ("file-history-snapshot", "file-history-delta"):
            if not self.skim:
                self._checkpoint(record)
        elif title := record.custom_title or record.ai_title or (record.type == "summary" and record.summary):
            self.titles[record.type] = str(title)
        elif record.uuid:
            self.chain.link(record.uuid, record.parent_uuid, False)

    def finish(self, transcript: Transcript) -> None:
        first, last = self.first or Record(), self.last
        rows = numbered(self.builder.rows)
        context, compactions = self.chain.resolve(rows)
        transcript.conversation = Conversation(rows, context, compactions, self.model, first.cwd or "", USUAL_OVERHEAD)
        transcript.conversation.headless = bool(first.parent_uuid) and first.parent_uuid not in self.chain.nodes
        transcript.id = last.session_id or ""
        transcript.title = next(filter(None, map(self.titles.get, ("custom-title", "ai-title", "summary"))), "")
        transcript.cwd, transcript.updated = first.cwd or "", str(last.timestamp or "")
        transcript.subagent = bool(first.is_sidechain)
        for uuid, checkpoint in self.checkpoints.items():
            for row in self.chain.nodes[uuid].rows if uuid in self.chain.nodes else ():
                row.native = checkpoint
        transcript.details = {
            "version": last.version,
            "gitBranch": last.git_branch,
            "slug": self.slug,
            "largeWindow": self.large_window,
            "leaf": last.uuid,
            "checkpoint": next(reversed(self.checkpoints.values()), None),
            "backups": self.backups,
        }
        transcript.notices += [
            f"A record before #{number} is missing, so Claude Code resumes without the messages before it. "
            "Compacting bridges the gap: the summary covers them, in file order."
            for number in self.chain.gaps
            if number > 1
        ]

    def _checkpoint(self, record: Record) -> None:
        # An update is filed under the reply that edited a file, and belongs to the latest checkpoint.
        latest = next(reversed(self.checkpoints), None) if record.is_snapshot_update else None
        prompt = record.snapshot_message_id or latest or record.message_id or ""
        self.checkpoints.setdefault(prompt, Checkpoint(self.session)).records.append(record)
        self.backups.update(record.ninefold_backups or {})

    def _empty_replies(self) -> None:
        """Those without usage stay: they can come before a first request, whose overhead is worked out from them."""
        *earlier, cut = self.chain.cuts[-2:]
        preserved = {id(row.reply) for node in self.chain.spanned(cut) for row in (*node.rows, node.answers) if row}
        for row in self.builder.rows[earlier[0].at if earlier else 0 :]:
            finished = row.tool is None or row.tool.answered
            if row.reply and row.reply.input and finished and id(row.reply) not in preserved:
                row.text, row.blocks, row.tool, row.result = "", EMPTIED, None, None

    def _add_rows(self, record: Record, node: Node) -> None:
        time, message = node.time, record.message
        if isinstance(message, Message):
            blocks = [text_block(message.content)] if isinstance(message.content, str) else message.content or []
            if record.is_api_error_message:  # Shown to the person and never sent, so it joins no path.
                self.builder.add(Row(node.uuid, Kind.NOTE, text_of(blocks), blocks, time, label="API error"))
            elif record.type == "assistant":
                self._assistant(record, message, blocks, node, time)
            else:
                self._user(record, blocks, node, time)
        elif record.attachment:
            if record.attachment.get("type") == "model":
                self.large_window = record.attachment if "[1m]" in str(record.attachment.get("identity")) else None
            self.renders |= bool(record.rendered and not record.ninefold)
            self._keep(voices.attachment_row(node.uuid, record, time, self.renders), node, record)
        elif record.subtype == "compact_boundary":
            metadata = record.compact_metadata or Boundary()
            self.chain.cuts.append(Cut(node, record.logical_parent_uuid, metadata, len(self.builder.rows)))
            if self.skim:
                self._empty_replies()
            node.parent = None
            self.just_compacted = True
        elif record.subtype == "local_command" and isinstance(record.content, str):
            self._keep(voices.user_row(node.uuid, record, [text_block(record.content)], time), node, record)

    def _assistant(self, record: Record, message: Message, blocks: list[Block], node: Node, time: str) -> None:
        synthetic = message.model == SYNTHETIC
        # One reply is recorded block by block, and most of its records say the same about it.
        about = (message.id or node.uuid, message.usage, message.stop_reason)
        if about != self.about_reply:
            self.about_reply = about
            usage = asdict(message.usage) if message.usage and not synthetic else None
            self._follow_reply(reply_of(about[0], "" if synthetic else intern(message.model or ""), usage), message)
        for index, block in enumerate(blocks):
            row = self.builder.assistant(f"{node.uuid}.{index}" if index else node.uuid, block, self.reply, time)
            node.rows += (row,)
            if row.tool and (early := self.early.pop(str(block.get("id")), None)):
                self._answer(*early)
            if record.ninefold or (synthetic and row.text == "No response requested."):
                row.kind = Kind.BRIDGE
        self.just_compacted = False

    def _follow_reply(self, reply: Reply, message: Message) -> None:
        if reply.id != self.reply.id or (reply.id == "REDACTED" and reply.input != self.reply.input):
            self.reply = Reply(reply.id, reply.model)
        self.reply.input = reply.input or self.reply.input
        if message.stop_reason:  # Until then its size is provisional.
            self.reply.output = max(self.reply.output, reply.output)
        self.model = reply.model or self.model

    def _user(self, record: Record, blocks: list[Block], node: Node, time: str) -> None:
        own = []
        for index, block in enumerate(blocks):
            if block.get("type") != "tool_result":
                own.append(block)
            elif self._answer(block, record, node):
                continue
            elif node.index and node.parent not in self.chain.nodes:
                self.early[str(block.get("tool_use_id"))] = (block, record, node)
            else:
                text = text_of(block.get("content"))
                self.builder.add(Row(f"{node.uuid}.{index}", Kind.NOTE, text, [text_block(text)], time, label="result"))
        if own:
            self._keep(voices.user_row(node.uuid, record, own, time), node, record)

    def _answer(self, block: Block, record: Record, node: Node) -> bool:
        if call := self.builder.answer(block):
            node.answers = call
            tools.complete(call, record.tool_use_result)
            call.hidden = tools.unlogged_tokens(call, str(record.version))
        return call is not None

    def _keep(self, row: Row | None, node: Node, record: Record) -> None:
        if row is None:
            return
        if voice := record.ninefold:
            row.kind, row.label, row.topic = voice.kind, voice.label, voice.topic
            row.shows, row.opens = voice.shows, voice.opens
            row.said = row.text if voice.said is None else voice.said
        elif self.just_compacted and (row.kind is Kind.NOTE or row.said.startswith("/compact")):
            row.kind = Kind.ATTACHMENT
        if row.text.startswith(("<bash-stdout>", "<bash-stderr>")):  # Its command has a record of its own.
            row.shows = row.shows or self.shell_command
        elif row.label == "shell":
            self.shell_command = row.shows
        if row.kind is Kind.PROMPT:
            self.just_compacted = False
        # A queued message already has its row, and so its number, from when it left the queue.
        if queued := self.queue.known_as(row, record, self.builder.rows[-1] if self.builder.rows else None):
            queued.text, queued.blocks, queued.hidden = row.text, row.blocks, row.hidden
            queued.shows = row.shows
        node.rows += (queued or self.builder.add(row),)

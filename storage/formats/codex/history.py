"""Replays items, compactions and rollbacks as Codex does, to find the rows and what is still in the context."""

from collections import Counter, defaultdict

from msgspec.structs import replace

from ninefold.conversation.history import Compaction
from ninefold.conversation.rows import Kind, Reply, Row, Topic, text_block, text_of
from storage.formats.codex import items, voices
from storage.formats.codex.rollout import MARK, Json, part, parts, text
from storage.formats.codex.tools import Calls

_SEALED_TOKENS_PER_CHARACTER = 0.15
_TURN_OPENERS = (Kind.PROMPT, Kind.SUMMARY, Kind.ATTACHMENT)  # To Codex, these are all user messages.
_CUT_PREFIX = 60  # Codex cuts the middle out of the oldest message that it keeps.


class History:
    def __init__(self) -> None:
        self.rows: dict[str, Row] = {}
        self.context: list[Row] = []
        self.harness: list[Json] = []  # The items of the context that are overhead.
        self.compactions: list[Compaction] = []
        self.ours: set[str] = set()  # The ids of those that we wrote.
        self.calls = Calls()
        self.by_call_id: dict[str, Row] = {}
        self.model = ""
        self.reply: Reply | None = None  # The one that is still being recorded.
        self.delegated = False  # Whether prompts come from a parent agent.
        self._branch = ""
        self._times: Counter[str] = Counter()

    def add(self, item: Json, time: str) -> Row | None:
        row = self._row(item, self._id(time), time)
        if row:
            self.context.append(self._keep(row))
        return row

    def compact(self, payload: Json, time: str, tokens: int) -> None:
        before, at, id = self.context, len(self.rows), self._id(time)
        message, mark = text(payload, "message"), part(payload, MARK)
        # The reply in which the model wrote this summary is recorded like any other.
        if before and before[-1].kind is Kind.REPLY and before[-1].text and message.endswith(f"\n{before[-1].text}"):
            before[-1].kind, before[-1].aside = Kind.BRIDGE, True
            before = before[:-1]
        self.harness, self.reply = [], None
        if mark:
            self.ours.add(id)
            self._branch, self.delegated = f"{text(mark, 'id')} ", False
            self.context = self._written(parts(payload, "replacement_history"), parts(mark, "rows"), id, time)
        elif isinstance(payload.get("replacement_history"), list):
            self.context = self._replaced(parts(payload, "replacement_history"), before, id, time)
        else:
            summary = Row(id, Kind.SUMMARY, message, [text_block(message)], time)
            self.context = [*(row for row in before if row.kind is Kind.PROMPT), self._keep(summary)]
        self.reply = None
        self.compactions.append(Compaction(id, "manual" if mark else "auto", time, at, before, self.context[:], tokens))

    def roll_back(self, turns: int) -> None:
        start = len(self.context)
        for index in reversed(range(start)):
            if turns <= 0:
                break
            if self.context[index].kind in _TURN_OPENERS and self.context[index].text:
                start, turns = index, turns - 1
        for row in self.context[start:]:
            row.rewound = self.rows[row.id].rewound = True
        del self.context[start:]
        self.reply = None

    def _id(self, time: str) -> str:
        """The same in a copy of the file, but different in the turns that follow one."""
        self._times[time] += 1
        return f"{self._branch}{time} {self._times[time]}"

    def _keep(self, row: Row) -> Row:
        row.number = self.rows.setdefault(row.id, row).number or len(self.rows)
        return row

    def _row(self, item: Json, id: str, time: str, ours: bool = False) -> Row | None:
        kind = text(item, "type")
        if not ours and voices.is_overhead(item):
            self.harness.append(item)
        elif kind.endswith("_output"):
            self._answer(self.by_call_id.get(text(item, "call_id")), items.result_content(item), item)
            self.reply = None
        elif kind in ("reasoning", "message") and item.get("role", "assistant") == "assistant":
            return self._spoken(item, id, time)
        elif kind.endswith("_call"):
            call = Row(id, Kind.CALL, "", [items.call_block(item, id)], time, self._reply(id), native=[item])
            self.calls.describe(call)
            self.by_call_id[call.blocks[0]["id"]] = call
            if kind in items.SERVER_CALLS:
                self._answer(call, items.SERVER_RESULT)
            return call
        elif kind in items.SEALED:
            hidden = round(len(text(item, "encrypted_content")) * _SEALED_TOKENS_PER_CHARACTER)
            return Row(id, Kind.SUMMARY, "", items.blocks_of(item), time, hidden=hidden, native=[item])
        elif kind in ("message", "agent_message"):
            row = voices.user_row(id, item, time)
            if self.delegated and row.kind is Kind.PROMPT:
                row.said, row.label = "", "parent agent"
            self.reply = None
            return row
        return None

    def _spoken(self, item: Json, id: str, time: str) -> Row:
        if item["type"] == "reasoning":
            thought = "\n\n".join(text(piece, "text") for piece in parts(item, "summary") or parts(item, "content"))
            return Row(id, Kind.THINKING, thought, [{"type": "thinking", "thinking": thought}], time, self._reply(id))
        blocks = items.blocks_of(item)
        row = Row(id, Kind.REPLY, text_of(blocks), blocks, time, self._reply(id), native=[item])
        row.topic = Topic.PLAN if "<proposed_plan>\n" in row.text else None
        return row

    def _reply(self, id: str) -> Reply:
        self.reply = self.reply or Reply(id, self.model)
        return self.reply

    def _answer(self, call: Row | None, content: object, *item: Json) -> None:
        if call and call.result is None:
            call.result = {"type": "tool_result", "tool_use_id": call.blocks[0]["id"], "content": content}
            call.native += item
            self.calls.complete(call)

    def _replaced(self, replacement: list[Json], before: list[Row], id: str, time: str) -> list[Row]:
        """What one of Codex's compactions left. The messages that it kept are the rows that they were."""
        rows = [row for index, item in enumerate(replacement) if (row := self._row(item, f"{id}.{index}", time))]
        whole: dict[tuple[str, str], list[Row]] = defaultdict(list)
        starts = {(row.role, row.text[:_CUT_PREFIX]): row for row in before if row.text and not row.tool}
        for row in before:
            whole[row.role, row.blocks[0]["id"] if row.tool else row.text].append(row)
        taken: set[str] = set()
        for index, row in reversed(list(enumerate(rows))):
            same = whole[row.role, row.blocks[0]["id"] if row.tool else row.text]
            earlier = same.pop() if same else None
            if not earlier and " truncated…" in row.text:
                earlier = starts.get((row.role, row.text[:_CUT_PREFIX]))
            fresh = row.kind is Kind.SUMMARY and index == len(rows) - 1
            if earlier and earlier.id not in taken and not fresh:
                taken.add(earlier.id)
                unchanged = (earlier.blocks, earlier.result) == (row.blocks, row.result)
                rows[index] = earlier if unchanged else _as_copy(row, earlier)
        # Where the history is missing, the summary is of what came before the messages that were kept.
        for row in sorted(rows, key=lambda row: row.kind is not Kind.SUMMARY):
            self._keep(row)
        return rows

    def _written(self, replacement: list[Json], marks: list[Json], id: str, time: str) -> list[Row]:
        """What we wrote. Each row has a mark that says which item it is and which row it was."""
        by_item = {mark["item"]: mark for mark in marks if isinstance(mark.get("item"), int)}
        made = []
        for index, item in enumerate(replacement):
            mark = by_item.get(index, {})
            if row := self._row(item, text(mark, "id") or f"{id}.{index}", time, ours=bool(mark)):
                made.append((row, mark))
        rows = []
        for row, mark in made:
            if row.result:
                row.result.pop("is_error", None)
                row.result |= {"is_error": True} if mark.get("failed") else {}
            row.kind = next((kind for kind in _kinds_like(row) if kind == mark.get("kind")), row.kind)
            row.said, row.opens = row.said if mark.get("said") else "", row.opens or bool(mark.get("opens"))
            original = self.rows.get(row.id)
            if original and original.kind not in _kinds_like(row):
                row.id, original = f"{id}.{mark.get('item')}", None
            rows.append(self._keep(_as_copy(row, original) if original else row))
        return rows


def _kinds_like(row: Row) -> tuple[Kind, ...]:
    """Those that are written as the same sort of item. A mark cannot turn a call into a prompt."""
    if row.role == "user":
        return Kind.PROMPT, Kind.NOTE, Kind.SUMMARY, Kind.ATTACHMENT
    return (Kind.REPLY, Kind.BRIDGE) if row.kind in (Kind.REPLY, Kind.BRIDGE) else (row.kind,)


def _as_copy(row: Row, original: Row) -> Row:
    """`row` holds what is sent; who said it and what it did are known better from the original."""
    row.id, row.kind, row.time = original.id, original.kind, original.time
    row.label, row.topic, row.said = original.label, original.topic, original.said and (row.said or original.said)
    row.shows = original.shows
    if row.tool and original.tool:
        verbatim = original.tool.verbatim and row.tool.output == original.tool.output
        row.text, row.tool = original.text, replace(original.tool, output=row.tool.output, verbatim=verbatim)
    return row

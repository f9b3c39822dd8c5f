"""Follows the parent links of a session file as the client does on resume."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from itertools import takewhile

from msgspec import Struct

from ninefold.conversation.history import Compaction
from ninefold.conversation.rows import FROM_COMPACTION, Kind, Row
from storage.formats.claude_code.records import Boundary, Segment

LONGEST_BRIDGE = timedelta(seconds=5)


class Node(Struct, gc=False, eq=False):
    uuid: str
    parent: str | None
    index: int
    speaks: bool  # False for progress and unknown records, which are links but never the conversation's end.
    time: str
    rows: tuple[Row, ...] = ()
    answers: Row | None = None  # The call whose result this record holds.
    walked: bool = False  # It is on the path of some context, now or earlier.


@dataclass
class Cut:
    """A compact_boundary record."""

    node: Node
    logical_parent: str | None
    metadata: Boundary
    at: int


@dataclass
class Chain:
    nodes: dict[str, Node] = field(default_factory=dict)
    cuts: list[Cut] = field(default_factory=list)
    pointer: tuple[str, bool, int] | None = None  # The last leaf pointer: uuid, explicit, and when it was written.
    gaps: list[int] = field(default_factory=list)  # The rows before which the client loses its way.

    # Nearly every record follows its parent directly. These are the others, by parent.
    forks: dict[str | None, list[Node]] = field(default_factory=dict)
    last: Node | None = None

    def link(self, uuid: str | None, parent: str | None, speaks: bool, time: str = "") -> Node | None:
        """None for a record that is already here: clients sometimes append old ones again."""
        if not uuid or uuid in self.nodes:
            return None
        node = self.nodes[uuid] = Node(uuid, parent, len(self.nodes), speaks, time)
        if self.last and self.last.uuid == parent:
            node.parent = self.last.uuid  # One string in memory, not two.
        else:
            self.forks.setdefault(parent, []).append(node)
        self.last = node
        return node

    def spanned(self, cut: Cut) -> list[Node]:
        """The records that were written from the first that `cut` preserved to the last."""
        listed = cut.metadata.preserved_messages or cut.metadata.preserved_segment or Segment()
        named = [listed.head_uuid, listed.tail_uuid, *listed.uuids]
        places = [self.nodes[uuid].index for uuid in named if uuid in self.nodes]
        first, last = min(places, default=len(self.nodes)), max(places, default=0)
        since = takewhile(lambda node: node.index >= first, reversed(self.nodes.values()))
        return [node for node in since if node.index <= last]

    def resolve(self, rows: list[Row]) -> tuple[list[Row], list[Compaction]]:
        """The context and the compactions that led to it. Rows on no path are marked as aside or rewound."""
        self._order = list(self.nodes.values())
        self._replies: dict[int, list[Row]] = defaultdict(list)
        self._after_result = {node.answers.number: node for node in self._order if node.answers}
        for row in rows:
            if row.reply and not row.aside:  # Such as a server-side result whose call is missing.
                self._replies[id(row.reply)].append(row)
            row.aside = True

        stretches: list[tuple[Cut | None, list[Row]]] = []
        cuts = list(self.cuts)
        leaf = self._leaf()
        while leaf:
            path = self._path(leaf, cuts[-1] if cuts else None)
            root = path[0]
            cut = next((cut for cut in reversed(cuts) if cut.node is root), None)
            stretches.append((cut, self._rows(path)))
            for row in stretches[-1][1]:
                row.aside = False
            if root.parent and not cut and len(stretches) == 1 and stretches[0][1]:
                self.gaps.append(stretches[0][1][0].number)
            while cuts and cuts[-1].node.index >= root.index:
                cuts.pop()
            leaf = self._leaf_before(root, cut)
        self._mark_rewound()
        return stretches[0][1] if stretches else [], self._compactions(stretches[::-1])

    def _leaf(self) -> Node | None:
        last = next((node for node in reversed(self._order) if node.speaks), None)
        target, explicit, written = self.pointer or ("", False, 0)
        start = self.nodes.get(target)
        if start is None or (self.cuts and self.cuts[-1].node.index >= written):
            return last
        # After parallel calls, the conversation may go on from any record of the same reply.
        top = start
        reply = next((row.reply for row in start.rows), None) or (start.answers and start.answers.reply)
        for _ in self._replies.get(id(reply), ()) if reply and not explicit else ():
            above = self.nodes.get(top.parent or "")
            top = above if above and any(row.reply is reply for row in above.rows) else top
        below = [n for n in self._descendants(top) if n.speaks and (not explicit or n.index >= written)]
        return max([start, *below], key=lambda node: node.index)

    def _leaf_before(self, root: Node, cut: Cut | None) -> Node | None:
        """Where the stretch before this one ended. Pointers to it are often dangling; file order is not."""
        named = self.nodes.get(cut.logical_parent or "") if cut else None
        if cut and (segment := cut.metadata.preserved_segment):
            # "Summarize from here" keeps the head and points into it; the stretch itself went on.
            named = None if segment.anchor_uuid == root.uuid else named or self.nodes.get(segment.tail_uuid)
        if named and named.index < root.index:
            return named
        earlier = (self._order[index] for index in range(root.index - 1, -1, -1))
        return next((node for node in earlier if node.speaks and (cut or not node.walked)), None)

    def _path(self, leaf: Node, cut: Cut | None) -> list[Node]:
        """From the root to `leaf`, with the records that `cut` preserved spliced in after their anchor."""
        anchor, preserved = self._preserved(cut)
        parents = dict(zip(preserved, [anchor, *preserved], strict=False))
        path: dict[Node, None] = {}
        node: Node | None = self.nodes[preserved[-1]] if preserved and leaf.uuid == anchor else leaf
        spoke = leaf
        while node and node not in path:
            path[node] = None
            node.walked = True
            spoke = node if node.speaks else spoke
            parent = parents.get(node.uuid) or (preserved[-1] if preserved and node.parent == anchor else node.parent)
            node = (self.nodes.get(parent) or self._just_before(spoke, path)) if parent else None
        return list(path)[::-1]

    def _just_before(self, node: Node, taken: Container[Node]) -> Node | None:
        """For a parent that was never written, the client takes the record nearest in time, if that is very near."""
        by_time = self._by_time[self._stretch(node)]
        end = bisect_right(by_time, node.time, key=lambda other: other.time)
        nearest = next((other for other in reversed(by_time[max(0, end - 50) : end]) if other not in taken), None)
        try:
            near = (
                nearest and datetime.fromisoformat(node.time) - datetime.fromisoformat(nearest.time) <= LONGEST_BRIDGE
            )
        except (ValueError, TypeError):
            return None
        return nearest if near else None

    @cached_property
    def _by_time(self) -> dict[int, list[Node]]:
        """By stretch: a bridge across a compaction would hide it, and all those between."""
        stretches: dict[int, list[Node]] = defaultdict(list)
        for node in sorted((node for node in self._order if node.speaks), key=lambda node: node.time):
            stretches[self._stretch(node)].append(node)
        return stretches

    def _stretch(self, node: Node) -> int:
        return bisect_right(self.cuts, node.index, key=lambda cut: cut.node.index)

    def _preserved(self, cut: Cut | None) -> tuple[str, list[str]]:
        listed = cut and (cut.metadata.preserved_messages or cut.metadata.preserved_segment)
        if not listed or listed.anchor_uuid not in self.nodes:
            return "", []
        uuids = listed.uuids
        if not uuids and (tail := self.nodes.get(listed.tail_uuid)):
            above = [node.uuid for node in self._path(tail, None)]
            uuids = above[above.index(listed.head_uuid) :] if listed.head_uuid in above else []
        return listed.anchor_uuid, uuids if all(uuid in self.nodes for uuid in uuids) else []

    def _rows(self, path: list[Node]) -> list[Row]:
        """A path passes only some records of a reply with parallel calls; the client sends them all."""
        rows: dict[int, Row] = {}
        replies: set[int] = set()
        on_path = set(path)
        for node in path:
            for row in node.rows:
                if row.reply is None:
                    rows[row.number] = row
                elif id(row.reply) not in replies:
                    replies.add(id(row.reply))
                    siblings = self._replies[id(row.reply)]
                    for sent in siblings + self._notes_beside(siblings, on_path):
                        rows[sent.number] = sent
        last = next((row.reply for row in reversed(rows.values()) if row.kind is not Kind.NOTE), None)
        return [row for row in rows.values() if not row.tool or row.tool.answered or row.reply is last]

    def _notes_beside(self, calls: list[Row], on_path: set[Node]) -> list[Row]:
        """What hangs off the results that the path does not pass, such as a skill's body."""
        notes: list[Row] = []
        for call in calls if len(calls) > 1 else ():
            result = self._after_result.get(call.number)
            if result and result not in on_path:
                below = (row for node in [result, *self._descendants(result)] for row in node.rows)
                notes += takewhile(lambda row: row.reply is None, below)
        return notes

    def _descendants(self, top: Node) -> list[Node]:
        found = {top: None}
        waiting = [top]
        while waiting:
            node = waiting.pop()
            for child in [*self._order[node.index + 1 : node.index + 2], *self.forks.get(node.uuid, ())]:
                if child.parent == node.uuid and child not in found:
                    found[child] = None
                    waiting.append(child)
        return list(found)[1:]

    def _mark_rewound(self) -> None:
        """A side branch was taken back if it starts with a prompt. Others are accidents of recording."""
        for node in self._order:
            if node.walked or not ((parent := self.nodes.get(node.parent or "")) and parent.walked):
                continue
            branch = [row for below in [node, *self._descendants(node)] for row in below.rows]
            first = next((row for row in branch if row.kind is not Kind.NOTE), None)
            if first and first.kind is Kind.PROMPT and first.aside:
                for row in branch:
                    row.rewound = row.aside

    def _compactions(self, stretches: list[tuple[Cut | None, list[Row]]]) -> list[Compaction]:
        compactions = []
        before: list[Row] = []
        for cut, rows in stretches:
            if cut:
                after = list(takewhile(lambda row: row.number <= cut.at or row.kind in FROM_COMPACTION, rows))  # noqa: B023
                trigger = "auto" if cut.metadata.trigger == "auto" else "manual"
                tokens = cut.metadata.pre_tokens or 0
                compactions.append(Compaction(cut.node.uuid, trigger, cut.node.time, cut.at, before, after, tokens))
            before = rows
        return compactions

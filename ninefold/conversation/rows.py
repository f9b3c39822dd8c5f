"""A row of the message list: one prompt, reply, thought, note, or tool call with its result."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from msgspec import Struct

from ninefold.text import strings

Block = dict[str, Any]
"""A Messages API content block."""


class Kind(StrEnum):
    PROMPT = "prompt"
    REPLY = "reply"
    THINKING = "thinking"
    CALL = "call"
    NOTE = "note"  # Machine text in the user's role.
    SUMMARY = "summary"
    BRIDGE = "bridge"
    ATTACHMENT = "attachment"


FROM_COMPACTION = frozenset({Kind.SUMMARY, Kind.BRIDGE, Kind.ATTACHMENT})
FROM_ASSISTANT = frozenset({Kind.REPLY, Kind.THINKING, Kind.CALL, Kind.BRIDGE})


class Topic(StrEnum):
    """Standing context that a row brings in, and that a compaction attaches again."""

    PLAN = "plan"
    SKILL = "skill"
    HOOK = "hook"


class Act(StrEnum):
    """What a tool call did, in words that hold for every agent."""

    READ = "read"
    EDIT = "edit"
    RUN = "run"
    SEARCH = "search"
    FETCH = "fetch"
    DELEGATE = "delegate"
    ASK = "ask"
    PLAN = "plan"
    SET_TODOS = "set todos"
    UPDATE_TODOS = "update todos"
    OTHER = "other"


class Change(Struct, gc=False):
    path: str
    verb: str  # created, edited or deleted
    old: str = ""
    new: str = ""


class Todo(Struct, gc=False):
    key: str
    text: str = ""  # Empty in an update that leaves it as it was, like the status.
    status: str = ""  # pending, in_progress, completed or deleted


class Tool(Struct, gc=False):
    name: str  # For display only.
    act: Act = Act.OTHER
    path: str = ""  # The file that was read.
    line: int = 0  # Where a partial read began.
    changes: Sequence[Change] = ()
    todos: Sequence[Todo] = ()
    plan: str = ""
    output: str = ""
    answered: bool = False
    failed: bool = False
    refused: bool = False  # The person or a permission rule stopped it; it also counts as failed.
    verbatim: bool = False  # The output of a read is a passage of the file and nothing else.
    also_read: Sequence[str] = ()  # Files that a call printed among other things.
    agent: str = ""  # The session that it started, where the result does not say.

    @property
    def paths(self) -> list[str]:
        return [self.path] if self.path else [*(change.path for change in self.changes), *self.also_read]


class Reply(Struct, gc=False):
    """One response of the model, shared by its rows. Zero means that usage was not recorded."""

    id: str
    model: str = ""
    input: int = 0  # The whole context that was sent, cache included.
    output: int = 0


class Row(Struct, gc=False):
    id: str  # Stable as the file grows, and shared by a row's copies along a line.
    kind: Kind
    text: str  # For a call, its subject: the command, path, pattern or address.
    blocks: list[Block]  # What the model is sent.
    time: str = ""
    reply: Reply | None = None
    tool: Tool | None = None
    result: Block | None = None  # A call's tool_result block.
    said: str = ""  # The person's own words in this row, and nothing else.
    asked: str = ""  # The agent's question, where `said` answers one inside a call.
    label: str = ""  # Where machine text came from, or a skill's name.
    shows: Sequence[str] = ()  # The paths, or the `! command`, whose contents its machine text holds.
    topic: Topic | None = None
    number: int = 0
    opens: bool = False  # Starts an API message even after another of the same role.
    rewound: bool = False  # Taken back by the person.
    aside: bool = False  # It happened, but the agent does not send it on resume.
    hidden: int = 0  # Tokens that the agent adds around it without recording them.
    native: Any = None  # Whatever its format needs to write it again.

    @property
    def role(self) -> str:
        return "assistant" if self.kind in FROM_ASSISTANT else "user"

    @property
    def input(self) -> str:
        """The text that a call was given, or that any other row holds."""
        return "\n".join(strings(self.blocks[0].get("input"))) if self.tool else self.text

    @property
    def whole(self) -> str:
        return f"{self.input}\n{self.tool.output}" if self.tool else self.text


def text_block(text: str) -> Block:
    return {"type": "text", "text": text}


def text_of(content: object) -> str:
    """The readable text of message or tool-result content, with a mark for each other block."""
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        return "\n".join(strings(content))
    return "\n".join(
        str(block.get("text", "")) if block.get("type") == "text" else f"[{block.get('type')}]"
        for block in content
        if isinstance(block, dict)
    )

"""What ninefold needs to know about an agent. Supporting another one means one more subclass."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from ninefold.conversation.history import Conversation
from ninefold.conversation.rows import Row, Todo
from ninefold.tokens.meter import Limits

Stored = Callable[[], Mapping[Path, Callable[[], BinaryIO]]]
"""Finds the stored copies of a session's side files, each with a way to open it."""


@dataclass
class Transcript:
    """One file, as read."""

    id: str
    path: Path
    conversation: Conversation
    title: str = ""  # As the user or the agent named it.
    cwd: str = ""  # Where to resume it.
    updated: str = ""  # The last time that it records, in ISO 8601.
    window: int = 0  # If the file says.
    subagent: bool = False
    unreadable: list[int] = field(default_factory=list)  # Line numbers.
    notices: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)  # Whatever its format needs to write a successor.


class Format(ABC):
    name: str  # As stored and as filtered by.
    agent: str  # As people call it.
    speaker: str  # Who replies, in the message list.

    @abstractmethod
    def recognises(self, path: Path, head: bytes) -> bool:
        """Whether a file that starts with `head` is in this format."""

    @abstractmethod
    def folder(self) -> Path:
        """The agent's own folder. Sessions elsewhere may come from anyone."""

    @abstractmethod
    def files(self) -> Iterator[Path]:
        """The sessions in that folder."""

    @abstractmethod
    def read(self, path: Path, stream: BinaryIO) -> Transcript:
        """`stream` holds the bytes of `path`, which itself may be gone."""

    @abstractmethod
    def successor(self, source: Transcript, stream: BinaryIO, rows: Sequence[Row], tokens: int) -> tuple[Path, bytes]:
        """The place and bytes of a new session whose context is `rows`, estimated at `tokens` with the overhead.

        Reading them back must give the same rows in the same order. Nothing is written here.
        """

    @abstractmethod
    def limits(self, transcript: Transcript, window: int | None) -> Limits:
        """`window` is the user's override."""

    @abstractmethod
    def resume(self, transcript: Transcript) -> str:
        """The shell command that continues the session."""

    def skim(self, path: Path, stream: BinaryIO) -> Transcript:
        """Like `read`, but only for measuring the context: rows outside it may be left empty, to save memory."""
        return self.read(path, stream)

    def with_copies(self, stored: Stored) -> "Format":
        """For reading one session, whose history may begin in a side file that is gone."""
        return self

    def titles(self) -> Mapping[str, str]:
        """By id, the names that the agent keeps outside its session files."""
        return {}

    def owns(self, path: Path) -> bool:
        """Whether a resolved path is where the agent keeps its sessions."""
        return path.is_relative_to(self.folder().resolve())

    def id_of(self, path: Path) -> str:
        """The id of a session in the agent's own folder, from its name alone."""
        return path.stem

    def switch(self, transcript: Transcript) -> str:
        """What to type in a running client to move it to this session, if that can be done."""
        return ""

    def is_live(self, transcript: Transcript) -> bool:
        """Whether a running client claims the session. True if that cannot be ruled out."""
        return False

    def plan(self, transcript: Transcript) -> str:
        return ""

    def todos(self, transcript: Transcript) -> list[Todo] | None:
        return None

    def hand_over(self, source: Transcript, target: Transcript) -> None:  # noqa: B027
        """Copy what the agent keeps by session id. It may run twice."""

    def ancestors(self, path: Path) -> list[Path]:
        """The files that this one reads the start of its history from."""
        return []

    def side_files(self, path: Path) -> Iterator[Path]:
        """Files that belong to a session, such as long tool output."""
        return iter(())

    def subagent(self, transcript: Transcript, call: Row, stored: Collection[Path] = ()) -> Path | None:
        """The transcript of the agent that this call started. It may be among the `stored` files that are gone."""
        return None

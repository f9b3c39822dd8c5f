"""The fields that we read from Claude Code's records. The rest are skipped without being decoded."""

from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder

from ninefold.conversation.rows import Kind, Topic
from ninefold.conversation.shape import check_blocks, check_depth, whole


class Usage(Struct, gc=False):
    input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    output_tokens: int | None = None
    iterations: list[dict[str, Any]] | None = None


class Message(Struct, gc=False):
    content: str | list[dict[str, Any]] | None = None
    id: str | None = None
    model: str | None = None
    stop_reason: str | None = None
    usage: Usage | None = None

    def __post_init__(self) -> None:
        if isinstance(self.content, list):
            check_blocks(self.content)


class Segment(Struct, rename="camel"):
    anchor_uuid: str = ""
    head_uuid: str = ""
    tail_uuid: str = ""
    uuids: list[str] = []


class Boundary(Struct, rename="camel"):
    trigger: str = "manual"
    pre_tokens: int | None = None
    preserved_segment: Segment | None = None
    preserved_messages: Segment | None = None

    def __post_init__(self) -> None:
        self.pre_tokens = whole(self.pre_tokens)


class Voice(Struct, omit_defaults=True):
    """Whose text a record that we wrote holds. Its copy has lost the fields that first showed it."""

    kind: Kind
    label: str = ""
    topic: Topic | None = None
    said: str | None = None  # None where it is the whole text.
    shows: tuple[str, ...] = ()
    opens: bool = False


class Record(Struct, rename="camel", gc=False):
    type: str = ""
    uuid: str | None = None
    parent_uuid: str | None = None
    timestamp: Any = ""
    is_sidechain: bool | None = False
    message: Message | str | None = None
    # The session
    session_id: str | None = None
    cwd: str | None = None
    version: Any = None
    git_branch: str | None = None
    slug: str | None = None
    # User records
    is_meta: bool | None = False
    is_compact_summary: bool | None = False
    origin: Any = None
    prompt_source: Any = None
    plan_content: Any = None
    tool_use_result: Raw = Raw()
    # Assistant records
    is_api_error_message: bool | None = False
    # Attachments
    attachment: dict[str, Any] | None = None
    rendered: Any = None
    # System records
    subtype: str | None = None
    content: Any = None
    logical_parent_uuid: str | None = None
    compact_metadata: Boundary | None = None
    # Outside the chain
    leaf_uuid: str | None = None
    explicit: bool | None = False
    custom_title: str | None = None
    ai_title: str | None = None
    summary: Any = None
    operation: str | None = None
    # Checkpoints
    message_id: str | None = None
    snapshot_message_id: str | None = None
    is_snapshot_update: bool | None = False
    snapshot: Raw = Raw()
    tracking_path: str | None = None
    backup: Raw = Raw()
    # Ours
    ninefold: Voice | None = None
    ninefold_backups: dict[str, str] | None = None  # Where each backup that a checkpoint names is copied from.

    def __post_init__(self) -> None:
        if self.attachment:
            self.rendered = self.rendered if isinstance(self.rendered, list) else None
            check_depth([self.attachment, self.rendered])


DECODER = Decoder(Record, strict=False)  # A file that went through another tool can hold 12.0 for 12.

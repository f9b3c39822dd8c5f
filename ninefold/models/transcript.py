"""The history as text for a model: whole if it fits, else with tool output thinned, else in parts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import msgspec

from ninefold.compaction.assemble import summary_text
from ninefold.compaction.compact import compact, summarised_history
from ninefold.compaction.draft import Options
from ninefold.compaction.preview import Preview
from ninefold.conversation import markup
from ninefold.conversation.history import Conversation
from ninefold.conversation.rows import Kind, Row
from ninefold.conversation.secrets import without_secrets
from ninefold.tokens.counter import Counter

THINNINGS = (None, 4_000, 1_000, 240)  # The characters left of each piece of machine text.
RECENT = 6  # The last rows say where the work stands, so they lose least.
LARGEST_EARLIER = 20_000
_TAGS = {Kind.PROMPT: "note", Kind.NOTE: "note", Kind.SUMMARY: "earlier-summary"}
_OWN_TAG = re.compile(r"(?i)<(?=/?(?:user|assistant|call|output|note|transcript|earlier-summary|summary-so-far)[\s>])")


@dataclass(frozen=True)
class Piece:
    tag: str
    attributes: str
    text: str
    thins: bool

    def worded(self, keep: int | None = None) -> str:
        text = ends(self.text, keep) if self.thins and keep else self.text
        # Machine text must not be able to put words in the person's mouth.
        return markup.wrapped(self.tag, text if self.tag == "user" else _OWN_TAG.sub(r"<\\", text), self.attributes)


def ends(text: str, keep: int) -> str:
    if len(text) <= keep + 40:
        return text
    return f"{text[: keep // 2]}\n[… {len(text) - keep:,} characters left out …]\n{text[-keep // 2 :]}"


def pieces_of(preview: Preview) -> list[Piece]:
    """The current context, after an offline draft of whatever earlier compactions took out of it."""
    conversation, choices = preview.conversation, preview.choices
    history = summarised_history(preview.draft, conversation, choices)
    context = {row.id: row for row in without_secrets(choices.applied(conversation.context, conversation.rows))}
    compacted_at = conversation.compactions[-1].at if conversation.compactions else 0
    earlier = [row for row in history if row.id not in context and row.number <= compacted_at]
    current = [
        context.get(row.id, row) for row in history if row.id in context or (row.said and row.number > compacted_at)
    ]
    pieces = [piece for row in current if row.kind is not Kind.THINKING for piece in _pieces(row)]
    if earlier:
        before = Conversation(earlier, earlier, [], conversation.model, conversation.project)
        draft = compact(before, Options(budget=min(LARGEST_EARLIER, 2 * preview.draft.budget), attachments=False))
        draft.lead_in = None
        pieces.insert(0, Piece("earlier-summary", "", summary_text(draft), False))
    return pieces


def next_part(pieces: Sequence[Piece], room: int, counter: Counter) -> tuple[str, list[Piece], bool]:
    """As much as fits in `room` tokens, the pieces that are left for later parts, and whether any was thinned."""
    for keep in THINNINGS:
        texts: list[str] = []
        left = room
        for index, piece in enumerate(pieces):
            text = piece.worded(keep and keep * (4 if index >= len(pieces) - RECENT else 1))
            # No token is that long, so this spares counting a huge text.
            left -= counter.text(text[: room * 50]) + 1 if len(text) < room * 50 else room + 1
            if left < 0:
                break
            texts.append(text)
        else:
            return "\n".join(texts), [], keep is not None
    if texts:
        return "\n".join(texts), list(pieces[len(texts) :]), True
    first = pieces[0]
    cut = min(len(first.text) // 2, room * 3)
    halves = [Piece(first.tag, first.attributes, half, first.thins) for half in (first.text[:cut], first.text[cut:])]
    return next_part([*halves, *pieces[1:]], room, counter) if cut else (first.worded(), list(pieces[1:]), True)


def _pieces(row: Row) -> list[Piece]:
    number = f' n="#{row.number}"'
    pieces = []
    if tool := row.tool:
        given = row.blocks[0].get("input")
        listed = given.items() if isinstance(given, dict) else ()
        lines = (f"{key}: {v if isinstance(v, str) else msgspec.json.encode(v).decode()}" for key, v in listed)
        outcome = " refused" if tool.refused else " failed" if tool.failed else ""
        pieces.append(Piece("call", f'{number} tool="{escape(tool.name[:60])}"', "\n".join(lines), True))
        pieces.append(Piece("output", outcome, tool.output if tool.answered else "(no result)", True))
    elif row.role == "assistant":
        pieces.append(Piece("assistant", number, row.text, False))
    elif rest := (row.text.replace(row.said, "", 1) if row.said else markup.unwrapped(row.text)).strip():
        pieces.append(Piece(_TAGS.get(row.kind, "note"), number, rest, row.kind is not Kind.SUMMARY))
    return pieces + [Piece("user", number, row.said, False)] * bool(row.said)

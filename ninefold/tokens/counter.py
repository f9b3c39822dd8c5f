"""Estimates of what text and rows cost, fitted to the usage recorded in real sessions."""

import math
import re
import struct
from binascii import a2b_base64
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import msgspec

from ninefold.conversation.rows import Act, Block, Row
from ninefold.text import strings
from ninefold.tokens.vocabulary import encoding

SLICE = 50_000  # tiktoken panics on a very long run of white space.
NON_ASCII_FACTOR = 0.85
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_OLDER_CLAUDE = re.compile(r"claude-(3|(opus|sonnet|haiku)-4(-[0-6])?(?!-?\d\b))")
_FORGETFUL = re.compile(r"claude-(3|(sonnet|haiku)-4(-[0-5])?(?!-?\d\b)|opus-4(-[01])?(?!-?\d\b))")


@lru_cache(maxsize=20_000)
def _pieces(text: str) -> tuple[int, int]:
    """How many cl100k tokens a slice has, and how many of those are not ASCII."""
    encode = encoding().encode_ordinary
    total = len(encode(text))
    return total, 0 if text.isascii() else min(total, len(encode("".join(_NON_ASCII.findall(text)))))


@dataclass(frozen=True)
class Counter:
    """One family of models: its ratio to cl100k, and what it charges for framing."""

    factor: float
    call: int
    parameter: int
    result: int
    block: int
    per_signature_character: float
    signature_offset: int
    largest_image: int
    tool_text: float = 1.0  # How much dearer code and logs are than prose and numbered lines.

    def text(self, text: str) -> int:
        count = 0.0
        for start in range(0, len(text), SLICE):
            total, foreign = _pieces(text[start : start + SLICE])
            count += (total - foreign) * self.factor + foreign * NON_ASCII_FACTOR
        return math.ceil(count)

    def parts(self, row: Row) -> tuple[int, int]:
        """The cost of a row's own blocks, and of its result."""
        own = sum(map(self._block, row.blocks))
        if not row.result:
            return row.hidden + own, 0
        scale = self.tool_text if row.tool and row.tool.act is not Act.READ else 1
        return round(own * scale), row.hidden + self.result + round(self._content(row.result.get("content")) * scale)

    def rows(self, rows: Iterable[Row]) -> int:
        return sum(sum(self.parts(row)) for row in rows)

    def _content(self, content: object) -> int:
        if isinstance(content, list):
            return sum(self._block(block) for block in content if isinstance(block, dict))
        return sum(map(self.text, strings(content)))

    def _block(self, block: Block) -> int:
        match block:
            case {"type": "text", "text": str(text)}:
                return self.block + self.text(text)
            case {"type": "thinking"}:
                # Its text is often empty or a digest; the signature grows with the real thing.
                sealed = len(str(block.get("signature") or "")) * self.per_signature_character - self.signature_offset
                return max(round(sealed), self.text(str(block.get("thinking") or "")))
            case {"type": "redacted_thinking", "data": str(data)}:
                return round(len(data) * self.per_signature_character)
            case {"type": "image"}:
                return self._image(block)
            case {"type": "document", "source": {"type": "base64", "data": str(data)}}:
                return max(2_000, len(data) // 30)
            case {"name": str(name), "input": dict(arguments)}:
                values = (v if isinstance(v, str) else msgspec.json.encode(v).decode() for v in arguments.values())
                words = self.text(" ".join([name, *arguments])) + sum(map(self.text, values))
                return self.call + self.parameter * len(arguments) + words
        return self.block + sum(map(self.text, strings(block)))

    def _image(self, block: Block) -> int:
        match block:
            case {"source": {"data": str(data)}} if re.match(r"iVBORw0KGgo[A-Za-z0-9+/]{21}", data):
                width, height = struct.unpack(">II", a2b_base64(data[:32])[16:24])
                return min(self.largest_image, math.ceil(width / 28) * math.ceil(height / 28))
        return 1_568


OLDER_CLAUDE = Counter(1.14, 30, 15, 14, 3, 0.21, 38, 1_568, tool_text=1.07)
CLAUDE_4_7 = Counter(1.62, 36, 19, 14, 6, 0.285, 60, 4_784)
CLAUDE = Counter(1.62, 23, 19, 8, 2, 0.285, 85, 4_784)
OTHER = Counter(1.0, 12, 4, 8, 4, 0.15, 60, 1_568)


def counter_for(model: str) -> Counter:
    """An unnamed model, or a Claude that we do not know, is taken for a current one."""
    if _OLDER_CLAUDE.search(model):
        return OLDER_CLAUDE
    if "opus-4-7" in model:
        return CLAUDE_4_7
    return CLAUDE if "claude" in model or not model else OTHER


def forgets_thinking(model: str) -> bool:
    """Whether the API discards a turn's thinking once the next prompt comes."""
    return bool(_FORGETFUL.search(model))

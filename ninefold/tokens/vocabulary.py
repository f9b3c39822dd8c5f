"""The cl100k vocabulary, from the copy that ships with the package. See NOTICE for its source."""

from binascii import a2b_base64
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from ninefold.errors import NinefoldError

if TYPE_CHECKING:
    from tiktoken import Encoding

FILE = Path(__file__).with_name("cl100k_base.tiktoken.gz")
PUBLISHED_HASH = "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"
PATTERN = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)


@cache
def encoding() -> "Encoding":
    from tiktoken import Encoding

    ranks = _ranks()
    built = Encoding("cl100k", pat_str=PATTERN, mergeable_ranks=ranks, special_tokens={})
    ranks.clear()  # tiktoken counts with a copy of its own.
    return built


def _ranks() -> dict[bytes, int]:
    import gzip
    from hashlib import sha256

    data = gzip.decompress(FILE.read_bytes())
    if sha256(data).hexdigest() != PUBLISHED_HASH:
        raise NinefoldError("The token vocabulary is damaged.", "Install ninefold again.")
    # Each line is a token and its rank, in order of rank.
    return {a2b_base64(line.partition(b" ")[0]): rank for rank, line in enumerate(BytesIO(data))}

"""The search index. A page is a run of one session's rows, compressed; FTS5 knows which words are on which page.

Leaving positions to the page's own text keeps the index small, and makes paths and phrases match exactly.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Struct

from ninefold.conversation.rows import Kind, Row, Tool
from storage.store import sources
from storage.store.database import REBUILD, Store, StoreError
from storage.store.words import Query, terms

PAGE = 2**17  # Characters.
BATCH = 4  # Pages in one transaction.
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")  # Its last letter would join the word after it.


class Passage(Struct, array_like=True, gc=False):
    """A row as it is searched."""

    number: int
    kind: Kind
    tool: str
    typed: bool
    label: str
    time: str
    text: str

    @classmethod
    def of(cls, row: Row) -> "Passage":
        text = row.whole
        text = text if row.said in text else f"{text}\n{row.said}"
        text = _COLOUR.sub("", text) if "\x1b" in text else text
        return cls(row.number, row.kind, row.tool.name if row.tool else "", bool(row.said), row.label, row.time, text)

    def outline(self) -> Row:
        """Enough of the row to say whose it is."""
        tool = Tool(self.tool) if self.tool else None
        return Row("", self.kind, "", [], self.time, tool=tool, said="…" * self.typed, label=self.label)


_DECODER = msgspec.msgpack.Decoder(list[Passage])


def index(store: Store, path: Path, rows: Iterable[Row]) -> None:
    """Only pages that differ are written, so a file that grew costs its last page and the new ones."""
    import zstandard

    compress = zstandard.ZstdCompressor(write_checksum=True).compress
    stale = _digests(store, path)
    changed = (
        (page[0].number, digest, compress(data), _terms(page))
        for page in _paged(rows)
        if stale.pop(page[0].number, None) != (digest := zlib.crc32(data := msgspec.msgpack.encode(page)))
    )
    while batch := list(islice(changed, BATCH)):
        with store.write() as db:
            if not sources.latest(store, path):
                return  # It was forgotten meanwhile.
            remove(store, path, [first for first, *_ in batch])
            for first, digest, packed, words in batch:
                id = db.execute("INSERT INTO pages VALUES (NULL, ?, ?, ?)", [str(path), first, digest]).lastrowid
                db.execute("INSERT INTO page_texts VALUES (?, ?)", [id, packed])
                db.execute("INSERT INTO page_terms (rowid, terms) VALUES (?, ?)", [id, words])
    if stale:
        remove(store, path, list(stale))


def remove(store: Store, path: Path, firsts: Sequence[int] | None = None) -> None:
    """The pages that start at these rows, or all of them."""
    with store.write() as db:
        for first in _digests(store, path) if firsts is None else firsts:
            for (id,) in store.query("SELECT id FROM pages WHERE path = ? AND first = ?", [str(path), first]):
                # FTS5 must be told the very words that it was given, so a change to `terms` needs an emptied index.
                words = _terms(passages(store, id))
                db.execute("INSERT INTO page_terms (page_terms, rowid, terms) VALUES ('delete', ?, ?)", [id, words])
                db.execute("DELETE FROM pages WHERE id = ?", [id])


def purge(store: Store) -> None:
    """Until its segments are merged, FTS5 only marks removed words as removed."""
    with store.write() as db:
        db.execute("INSERT INTO page_terms (page_terms) VALUES ('optimize')")


def candidates(store: Store, query: Query) -> dict[str, list[int]]:
    """For each session's path, the pages that have all of the query's words."""
    if expression := query.expression:
        sql = "SELECT path, id FROM page_terms JOIN pages ON id = page_terms.rowid WHERE page_terms MATCH ?"
        rows = store.query(sql, [expression])
    else:
        rows = store.query("SELECT path, id FROM pages")
    found = defaultdict(list)
    for path, id in rows:
        found[path].append(id)
    return found


def passages(store: Store, page: int) -> list[Passage]:
    import zstandard

    rows = store.query("SELECT data FROM page_texts WHERE page = ?", [page])
    try:
        return _DECODER.decode(zstandard.decompress(rows[0][0])) if rows else []
    except (ValueError, TypeError, MemoryError, zstandard.ZstdError):
        raise StoreError(f"The search index in {store.path} is damaged.", REBUILD) from None


def _digests(store: Store, path: Path) -> dict[int, int]:
    return dict(store.query("SELECT first, digest FROM pages WHERE path = ?", [str(path)]))


def _terms(page: Iterable[Passage]) -> str:
    return "\n".join(terms(passage.text) for passage in page)


def _paged(rows: Iterable[Row]) -> Iterator[list[Passage]]:
    page: list[Passage] = []
    size = 0
    for passage in map(Passage.of, rows):
        if passage.text:
            page.append(passage)
            size += len(passage.text)
        if size >= PAGE:
            yield page
            page, size = [], 0
    if page:
        yield page

"""Removes every trace of some files' text from the store."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from sqlite3 import OperationalError

from storage.store import pages
from storage.store.database import Store

# Chunks, draft versions and page texts follow by their foreign keys.
_COLUMNS = {
    "sources": ["path"],
    "side_files": ["owner"],
    "catalogue": ["path"],
    "drafts": ["line", "path"],
    "choices": ["line"],
    "operations": ["line"],
    "restorations": ["line", "path"],
}


def erase(store: Store, paths: Sequence[str], names: Iterable[str]) -> bool:
    """`names` are remembered as forgotten. False if another reader keeps the old text in the log for now."""
    with store.write() as db:
        db.conn.executemany("INSERT OR IGNORE INTO forgotten VALUES (?)", [[name] for name in names])
        for path in paths:
            pages.remove(store, Path(path))
            for table, columns in _COLUMNS.items():
                db.execute(f"DELETE FROM {table} WHERE ? IN ({', '.join(columns)})", [path])
        pages.purge(store)
    return store.scrub()


def erase_derived(store: Store) -> None:
    """The next sync makes the catalogue and the index again, from the files and the sources."""
    with store.write() as db:
        db.execute("DELETE FROM catalogue")
        db.execute("DELETE FROM pages")
        # FTS5 cannot even empty itself while its structure record is damaged. This is the record of an empty index.
        with suppress(OperationalError):
            db.execute("REPLACE INTO page_terms_data VALUES (10, zeroblob(7))")
        db.execute("INSERT INTO page_terms (page_terms) VALUES ('delete-all')")

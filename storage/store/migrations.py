"""The schema, as ordered steps. A released step never changes: add one, and raise SCHEMA in database.py."""

from sqlite_utils import Database, Migrations

migrations = Migrations("ninefold")


@migrations()
def sources(db: Database) -> None:
    # A file has several versions only if something rewrote it; growth adds chunks to the latest.
    db.executescript("""
        CREATE TABLE sources (
            id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL, format TEXT NOT NULL, session TEXT NOT NULL,
            size INTEGER NOT NULL, checksum INTEGER NOT NULL, modified INTEGER NOT NULL
        );
        CREATE INDEX sources_by_path ON sources (path);
        CREATE TABLE chunks (
            source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE, start INTEGER NOT NULL, data BLOB NOT NULL
        );
        CREATE UNIQUE INDEX chunks_in_order ON chunks (source, start);
    """)


@migrations()
def work(db: Database) -> None:
    db.executescript("""
        CREATE TABLE choices (line TEXT PRIMARY KEY, body BLOB NOT NULL);
        CREATE TABLE drafts (
            id TEXT PRIMARY KEY, line TEXT NOT NULL, path TEXT NOT NULL, updated TEXT NOT NULL, body BLOB NOT NULL
        );
        CREATE INDEX drafts_by_path ON drafts (path, updated);
        CREATE TABLE draft_versions (
            id INTEGER PRIMARY KEY, draft TEXT NOT NULL REFERENCES drafts ON DELETE CASCADE,
            time TEXT NOT NULL, label TEXT NOT NULL, body BLOB NOT NULL
        );
        CREATE TABLE operations (
            id INTEGER PRIMARY KEY AUTOINCREMENT, line TEXT NOT NULL, done INTEGER NOT NULL,
            created TEXT, body BLOB NOT NULL
        );
        CREATE TABLE restorations (
            id INTEGER PRIMARY KEY, line TEXT NOT NULL, path TEXT NOT NULL, time TEXT NOT NULL,
            compaction TEXT NOT NULL, text TEXT NOT NULL
        );
        CREATE INDEX operations_by_line ON operations (line);
        CREATE INDEX operations_by_created ON operations (created);
        CREATE INDEX operations_pending ON operations (id) WHERE NOT done;
    """)


@migrations()
def keeping(db: Database) -> None:
    db.executescript("""
        CREATE TABLE side_files (owner TEXT NOT NULL, path TEXT NOT NULL, PRIMARY KEY (owner, path)) WITHOUT ROWID;
        CREATE TABLE forgotten (name TEXT PRIMARY KEY) WITHOUT ROWID;
        CREATE TABLE catalogue (
            id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, edition INTEGER NOT NULL,
            entry BLOB NOT NULL, details BLOB NOT NULL
        );
        CREATE TABLE pages (
            id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL, first INTEGER NOT NULL, digest INTEGER NOT NULL
        );
        CREATE UNIQUE INDEX pages_in_order ON pages (path, first);
        CREATE TABLE page_texts (page INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE, data BLOB NOT NULL);
        CREATE VIRTUAL TABLE page_terms USING fts5 (terms, content='', detail=none, columnsize=0, tokenize=ascii);
    """)

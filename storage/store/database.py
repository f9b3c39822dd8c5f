"""The one SQLite file: private to the user, and safe for several threads and processes."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from ninefold.errors import NinefoldError

if TYPE_CHECKING:
    from sqlite_utils import Database

T = TypeVar("T")
MOVE_ASIDE = "It was left as it is; move it aside to start a new one, or set NINEFOLD_HOME."
MAKE_ROOM = "Free some space or make its folder writable, or set NINEFOLD_HOME."
REBUILD = "Run `ninefold sync --rebuild`."
SCHEMA = 3  # The number of migrations, kept in the file so that opening it needs no slow import.


class StoreError(NinefoldError):
    """The store cannot be used, whichever session is asked for."""


class Store:
    def __init__(self, path: Path, patience: float = 30) -> None:
        self.path = path
        self._patience = patience  # Seconds to wait for another writer.
        self._local = threading.local()

    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        """Reading never creates the file."""
        if not hasattr(self._local, "connection") and not self.path.exists():
            return []
        with self._explained():
            return self._connection().execute(sql, parameters).fetchall()

    @contextmanager
    def write(self) -> Iterator["Database"]:
        """One transaction. An inner one joins the outer."""
        with self._explained():
            self._connection()
            with self._transaction() as db:
                yield db

    def prepare(self) -> None:
        """Create the file now, before several processes race to."""
        with self._explained():
            self._connection()

    def scrub(self) -> bool:
        """Leave deleted rows neither in the file nor in its log. False if a reader is in the way."""
        self.query("VACUUM")  # secure_delete misses the copy that a row leaves behind when it moves to another page.
        ((busy, *_),) = self.query("PRAGMA wal_checkpoint(TRUNCATE)")
        return not busy

    def close(self) -> None:
        """This thread's connection."""
        if connection := vars(self._local).pop("connection", None):
            connection.close()
        vars(self._local).clear()

    def __del__(self) -> None:
        self.close()  # A connection refers to itself, so it would wait for the collector, and its log with it.

    @contextmanager
    def _transaction(self) -> Iterator["Database"]:
        connection: sqlite3.Connection = self._local.connection
        if not hasattr(self._local, "db"):
            from sqlite_utils import Database

            self._local.db = Database(connection, execute_plugins=False)
        if connection.in_transaction:
            yield self._local.db
            return
        # A deferred transaction that reads first fails at once if another process has written since.
        connection.execute("BEGIN IMMEDIATE")
        with connection:
            yield self._local.db

    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            if not self.path.exists():
                self._create()
            try:
                self._connect("")
            except sqlite3.OperationalError as error:
                # In an agent's sandbox the folder is read-only, so no log can be made. Without one, the file is whole.
                refused = error.sqlite_errorname.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY"))
                if not refused or Path(f"{self.path}-wal").exists():
                    raise
                self._connect("?immutable=1")
        return self._local.connection  # type: ignore[no-any-return]

    def _create(self) -> None:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.touch(mode=0o600)
        except OSError as error:
            raise StoreError(f"The store {self.path} cannot be used: {error.strerror}.", MAKE_ROOM) from None

    def _connect(self, options: str) -> None:
        address = self.path.absolute().as_uri() + options
        connection = self._local.connection = sqlite3.connect(address, timeout=self._patience, uri=True)
        try:
            connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
            self._migrate(connection)
        except BaseException:
            self.close()
            raise

    def _migrate(self, connection: sqlite3.Connection) -> None:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > SCHEMA:
            raise StoreError(f"The store {self.path} is from a newer ninefold.", "Upgrade ninefold to open it.")
        if version < SCHEMA:
            from storage.store.migrations import migrations

            if (
                not version
                and connection.execute(
                    "SELECT 1 FROM sqlite_schema, pragma_user_version WHERE NOT user_version"
                ).fetchone()
            ):
                raise StoreError(f"The store {self.path} is another program's database.", MOVE_ASIDE)
            self._use_log(connection)
            with self._transaction() as db:
                migrations.apply(db)
                db.execute(f"PRAGMA user_version = {SCHEMA}")

    def _use_log(self, connection: sqlite3.Connection) -> None:
        """SQLite does not wait for this lock, which another process may hold while it creates the same file."""
        deadline = time.monotonic() + self._patience
        while True:
            try:
                connection.executescript("PRAGMA page_size = 8192; PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError as error:
            if b"malformed database" not in error.object:  # SQLite's own complaint can quote the damaged bytes.
                raise
            raise StoreError(f"The store {self.path} is damaged.", MOVE_ASIDE) from None
        except sqlite3.DatabaseError as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
                step = "Another ninefold is writing to it; try again in a moment."
            elif name == "SQLITE_CORRUPT_VTAB":
                step = REBUILD
            elif name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
                step = MAKE_ROOM
            elif isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
                raise
            else:  # Damage can also show as a missing table, or as text that is not UTF-8.
                step = MOVE_ASIDE
            reason = str(error).partition(" with text ")[0]
            raise StoreError(f"The store {self.path} cannot be used: {reason}.", step) from None


def decoded(store: Store, body: bytes, type: type[T]) -> T:
    """SQLite checks its own structure, but not what a row holds."""
    try:
        return msgspec.json.decode(body, type=type)
    except (ValueError, TypeError):
        raise StoreError(f"The store {store.path} holds a damaged record.", MOVE_ASIDE) from None


def now() -> str:
    from datetime import UTC, datetime

    return datetime.now(UTC).isoformat(timespec="milliseconds")

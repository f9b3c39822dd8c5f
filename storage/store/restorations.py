"""What our hook gave back to the agent after each of its own compactions."""

from pathlib import Path

from ninefold.conversation.history import Compaction
from storage.store.database import Store, now


def record(store: Store, line: str, path: Path, at: int, text: str) -> None:
    """The compaction is not in the file yet and has no id, so it is known by `at`: how many rows came before it."""
    with store.write() as db:
        db.execute(
            "INSERT INTO restorations (line, path, time, compaction, text) VALUES (?, ?, ?, ?, ?)",
            [line, str(path), now(), str(at), text],
        )


def given_back(store: Store, line: str, compaction: Compaction) -> str:
    """Empty if the hook did not run for this compaction."""
    # After a rollback, two sessions of a line can each be compacted at the same row.
    nearest = store.query(
        "SELECT text FROM restorations WHERE line = ? AND compaction = ?"
        " ORDER BY abs(julianday(time) - julianday(?)) LIMIT 1",
        [line, str(compaction.at), compaction.time],
    )
    return str(nearest[0][0]) if nearest and compaction.native else ""

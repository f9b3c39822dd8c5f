"""One line for each run of a hook. It is a plain file, because the store may be the very thing that failed."""

from contextlib import suppress
from pathlib import Path

from storage.config import data_folder
from storage.store.database import now

LARGEST = 2**16  # Bytes. Past that, the older half goes.


def file() -> Path:
    return data_folder() / "hooks.log"


def add(line: str) -> None:
    with suppress(OSError, RuntimeError):
        path = file()
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        if path.stat().st_size > LARGEST:
            path.write_bytes(path.read_bytes()[-LARGEST // 2 :].partition(b"\n")[2])
        with path.open("a", encoding="utf-8", errors="replace") as log:
            log.write(f"{now()[:19]}Z {' '.join(line[:500].split())}\n")


def latest(count: int) -> list[str]:
    return file().read_text(encoding="utf-8", errors="replace").splitlines()[-count:] if file().is_file() else []

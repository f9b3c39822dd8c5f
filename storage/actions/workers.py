"""Shares a sync between processes. They write to the store themselves, and end when their parent does."""

import os
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from queue import SimpleQueue
from threading import Lock, Thread

import msgspec

from storage.actions.survey import Found
from storage.actions.sync import Synced
from storage.store.database import StoreError
from storage.workspace import Workspace

WORKERS = 2  # Memory grows with each one, and they share one write lock.
SPARES = 10  # For those that end over a file, such as for lack of memory.
LARGE = 2**25  # Only one file of this size is read at a time.
# -P: the user's working folder may have a package with the same name as one of ours.
COMMAND = [sys.executable, "-P", "-m", "storage.actions.keep"]


def in_workers(workspace: Workspace, files: Sequence[Found], politely: bool) -> Generator[Synced, None, None]:
    """In the order in which they are done. Closing the generator stops the workers at once."""
    waiting, large = deque(files), Lock()
    answers: SimpleQueue[Synced | StoreError | None] = SimpleQueue()
    greeting = msgspec.json.encode([str(workspace.store.path), workspace.config]) + b"\n"
    workers: list[subprocess.Popen[bytes]] = []

    def start() -> None:
        pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
        workers.append(subprocess.Popen(COMMAND + ["--politely"] * politely, stdin=pipe, stdout=pipe, stderr=nothing))
        Thread(target=feed, args=[workers[-1]], daemon=True).start()

    def feed(worker: subprocess.Popen[bytes]) -> None:
        assert worker.stdin and worker.stdout
        file = None  # The one that has had no answer yet.
        with suppress(IndexError, OSError, ValueError), worker:  # No files are left, or the worker has ended.
            worker.stdin.write(greeting)
            while file := waiting.popleft():
                with large if file.stamp[0] > LARGE else Lock():
                    worker.stdin.write(msgspec.json.encode(file) + b"\n")
                    worker.stdin.flush()
                    answer = msgspec.json.decode(worker.stdout.readline(), type=Synced | tuple[str, str])
                answers.put(answer if isinstance(answer, Synced) else StoreError(*answer))
                file = None
        if file:
            answers.put(Synced(file, problem=f"{file.path} was passed over: the process reading it ended."))
        answers.put(None)

    try:
        for _ in range(min(WORKERS, os.cpu_count() or 1, len(files))):
            start()
        for _ in workers:
            while answer := answers.get():
                if isinstance(answer, StoreError):
                    raise answer
                yield answer
            if waiting and len(workers) < WORKERS + SPARES:
                start()
        if waiting:
            raise StoreError("The sync stopped early, because its processes ended.", "Run `ninefold sync` to go on.")
    finally:
        waiting.clear()
        for worker in workers:
            worker.kill()
            worker.wait()

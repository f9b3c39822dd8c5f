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
LARGE = 2**26  # Only one file of this size is read at a time.
# -P: the user's working folder may have a package with the same name as one of ours.
COMMAND = [sys.executable, "-P", "-m", "storage.actions.keep"]


def in_workers(workspace: Workspace, files: Sequence[Found], politely: bool) -> Generator[Synced, None, None]:
    """In the order in which they are done. Closing the generator stops the workers at once."""
    waiting, large = deque(files), Lock()
    answers: SimpleQueue[Synced | StoreError | None] = SimpleQueue()
    greeting = msgspec.json.encode([str(workspace.store.path), workspace.config]) + b"\n"

    def feed(worker: subprocess.Popen[bytes]) -> None:
        assert worker.stdin and worker.stdout
        with suppress(IndexError, OSError, ValueError), worker:  # No files are left, or it was stopped.
            worker.stdin.write(greeting)
            while file := waiting.popleft():
                with large if file.stamp[0] > LARGE else Lock():
                    worker.stdin.write(msgspec.json.encode(file) + b"\n")
                    worker.stdin.flush()
                    line = worker.stdout.readline()
                if not line:
                    answers.put(Synced(file, problem=f"{file.path} was passed over: the process reading it ended."))
                    break
                answer = msgspec.json.decode(line, type=Synced | tuple[str, str])
                answers.put(answer if isinstance(answer, Synced) else StoreError(*answer))
        answers.put(None)

    pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
    command = COMMAND + ["--politely"] * politely
    count = min(WORKERS, os.cpu_count() or 1, len(files))
    workers = [subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=nothing) for _ in range(count)]
    try:
        for worker in workers:
            Thread(target=feed, args=[worker], daemon=True).start()
        for _ in workers:
            while answer := answers.get():
                if isinstance(answer, StoreError):
                    raise answer
                yield answer
        if waiting:
            raise StoreError("The sync stopped early, because its processes ended.", "Run `ninefold sync` to go on.")
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()

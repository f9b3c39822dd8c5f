"""This process and others: who is running, how they can call us, and when we cannot be stopped."""

import os
import shlex
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def is_running(pid: object) -> bool:
    """True where that cannot be ruled out."""
    if os.name == "nt" or not str(pid).isdecimal():  # On Windows, any signal ends the process.
        return True
    try:
        os.kill(int(str(pid)), 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass
    return True


def own_command() -> str:
    """By its full path, because an agent's shell may not have ours on its PATH."""
    script = Path(sys.executable).with_name("ninefold.exe" if os.name == "nt" else "ninefold")
    # Without -P, a folder called tui in the agent's project would be run instead.
    return shlex.join([str(script)] if script.is_file() else [sys.executable, "-P", "-m", "tui"])


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl+C comes too late here: the next command would finish what the user believes they had stopped."""
    if threading.current_thread() is not threading.main_thread():  # Only that one is ever interrupted.
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)

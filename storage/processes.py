"""Other processes, and the command by which they can call us."""

import os
import shlex
import sys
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

"""Writes a file whole or not at all."""

import os
import shutil
from pathlib import Path
from typing import BinaryIO


def write_atomically(path: Path, content: BinaryIO) -> None:
    """The unfinished file has a name that no agent lists, and that a second try takes over."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}.part")
    unfinished.unlink(missing_ok=True)
    try:
        with open(unfinished, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            shutil.copyfileobj(content, file, 2**20)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)

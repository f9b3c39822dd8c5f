"""Reads the two ends of a session file, which is enough to name it."""

from io import BytesIO
from pathlib import Path

from storage.formats.format import Format, Transcript
from storage.session import first_words

END = 2**15


def glance(format: Format, path: Path) -> Transcript:
    """Its title, project and latest usage are the file's; its rows are only those at the ends."""
    with path.open("rb") as stream:
        size, reach = path.stat().st_size, END
        while path.suffix == ".jsonl" and 3 * reach < size:
            stream.seek(0)
            head = stream.read(reach) + stream.readline()
            if first_words(format.read(path, BytesIO(head)).conversation.rows)[:1] not in ("", "/", "!"):
                stream.seek(max(size - END, len(head) - 1))
                stream.readline()
                return format.read(path, BytesIO(head + stream.read()))
            reach = 4 * len(head)
        stream.seek(0)
        return format.read(path, stream)

"""Reads the two ends of a session file, which is enough to name it."""

from io import BytesIO
from pathlib import Path

from storage.formats.format import Format, Transcript
from storage.session import first_words

END = 2**15


def glance(format: Format, path: Path) -> Transcript:
    """Each end grows until the first holds a prompt and the second a reply. The rows between them are missing."""
    with path.open("rb") as stream:
        size, start, end = path.stat().st_size, END, END
        while path.suffix == ".jsonl" and start + end < size / 2:
            stream.seek(0)
            head = stream.read(start) + stream.readline()
            opening = format.read(path, BytesIO(head)).conversation.rows
            if first_words(opening)[:1] in ("", "/", "!"):
                start = 4 * len(head)
                continue
            stream.seek(max(size - end, len(head) - 1))
            stream.readline()
            transcript = format.read(path, BytesIO(head + stream.read()))
            if any(row.reply and row.reply.input for row in transcript.conversation.rows[len(opening) :]):
                return transcript
            end *= 4
        stream.seek(0)
        return format.read(path, stream)

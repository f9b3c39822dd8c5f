"""Makes conversation text safe for a terminal, and figures easy to read."""

import re
from datetime import UTC, datetime

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Control characters become visible, so that no escape sequence reaches the terminal."""
    return _CONTROL.sub(_picture, text.replace("\r\n", "\n"))


def json_safe(document: str) -> str:
    """JSON escapes most control characters, but not all that a terminal obeys."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", document)


def _picture(found: re.Match[str]) -> str:
    code = ord(found[0])
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"


def tokens(count: int, estimated: bool = False) -> str:
    return f"{'~' * estimated}{count:,}"


def rounded(count: int) -> str:
    if count >= 999_500:
        return f"{count / 1_000_000:.1f}M".replace(".0", "")
    return f"{count / 1000:.0f}k" if count >= 9_950 else f"{count / 1000:.1f}k" if count >= 1000 else str(count)


def change(before: int, after: int) -> str:
    return f"{(after - before) / max(before, 1):+.0%}".replace("-", "−")


def moment(time: str) -> str:
    """An ISO time in the local zone, or nothing if it is not one."""
    try:
        return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError):
        return ""


def age(timestamp: float) -> str:
    seconds = datetime.now(UTC).timestamp() - timestamp
    for size, unit in ((31_536_000, "y"), (2_592_000, "mo"), (86_400, "d"), (3_600, "h"), (60, "m")):
        if seconds >= size:
            return f"{seconds // size:.0f}{unit} ago"
    return "now"

"""The banner and the rows of the list of sessions."""

from storage.formats import FORMATS
from storage.store.catalogue import Entry
from tui.app.sessions.library import Library
from tui.app.spans import Line, Span, apart, fit
from tui.entries import age_of, marks, size_of

ROOMY = 100  # From this width, the list has columns for compactions and for a meter.
METER = 8


def banner(library: Library, text: str, width: int) -> list[Line]:
    progress: list[Span] = []
    if library.doing and library.total > 2:
        filled = 10 * library.done // library.total
        progress = [(f"{library.doing} {library.done:,} of {library.total:,} ", "muted")]
        progress += [("█" * filled, "accent"), ("░" * (10 - filled), "faint")]
    return [apart([("ninefold", "bold accent"), (" · ", "muted"), (text, "bold")], progress, width)]


def header(width: int) -> Line:
    names = ("project", "agent", "compacted", "age", "context")
    return _columns([("title", "muted")], [(name, "muted") for name in names], [(" " * METER, "")], width)


def row(entry: Entry, width: int) -> Line:
    title = [("↳ " * bool(entry.parent), "summary"), (entry.title, "muted" if entry.gone else "")]
    count = f"{entry.compactions}×" if entry.compactions and not entry.glanced else ""
    cells = [(entry.folder, "accent"), (FORMATS[entry.format].speaker, "muted"), (count, "summary")]
    cells += [(age_of(entry), "muted"), (size_of(entry), "")]
    return _columns(title, cells, _meter(entry), width, marks(entry))


def _columns(title: Line, cells: Line, meter: Line, width: int, mark: str = "") -> Line:
    roomy = width >= ROOMY
    sizes = [16 if roomy else 12, 6, 9 * roomy, 4, 7]
    right = [(mark.lstrip() + "  " * bool(mark), "warn")]
    for index, ((text, ink), size) in enumerate(zip(cells, sizes, strict=True)):
        right += [(" " * bool(index) * (1 + roomy) + fit(text, size, right=index > 1), ink)] * bool(size)
    return apart(title, [*right, *[(" ", ""), *meter] * roomy], width)


def _meter(entry: Entry) -> Line:
    """How much of its window the context takes."""
    share = min(1, entry.tokens / entry.window) if entry.window else 0
    filled = max(round(share * METER), share > 0)
    return [("━" * filled, "warn" if share > 0.7 else "replies"), ("─" * (METER - filled), "track")]

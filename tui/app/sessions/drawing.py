"""The banner, the rows and the preview of the list of sessions."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from ninefold.text import one_line, plural
from ninefold.tokens.meter import Limits
from storage.formats import FORMATS
from storage.store.catalogue import Details, Entry
from tui.app.sessions.library import Library
from tui.app.spans import Line, Span, apart, fit, wrapped
from tui.app.widgets.budget import bar, gauge
from tui.display import moment
from tui.entries import age_of, marks, size_of

ROOMY = 96  # From this width, the list has a column for compactions.
MOST_FILES = 200


def banner(library: Library, text: str, width: int) -> list[Line]:
    progress: list[Span] = []
    if library.doing and library.total > 2:
        filled = 10 * library.done // library.total
        progress = [(f"{library.doing} {library.done:,} of {library.total:,} ", "muted")]
        progress += [("█" * filled, "accent"), ("░" * (10 - filled), "faint")]
    return [apart([("ninefold", "bold accent"), (" · ", "muted"), (text, "bold")], progress, width)]


def header(width: int) -> Line:
    return _columns([("title", "muted")], "project", "agent", "compactions", "age", "context", width, "muted")


def row(entry: Entry, width: int) -> Line:
    title = [("↳ " * bool(entry.parent), "summary"), (entry.title, "muted" if entry.gone else "")]
    agent, count = FORMATS[entry.format].speaker, str(entry.compactions or "") * (not entry.glanced)
    return _columns(title, entry.folder, agent, count, age_of(entry), size_of(entry), width, "", marks(entry))


def _columns(
    title: Line, project: str, agent: str, count: str, age: str, size: str, width: int, ink: str, mark: str = ""
) -> Line:
    right = [
        (mark.lstrip() + "  " * bool(mark), "warn"),
        (fit(project, 20 if width >= ROOMY else 12) + " ", ink or "accent"),
        (fit(agent, 6), "muted"),
        (fit(count, 12, right=True) * (width >= ROOMY), ink or "summary"),
        (fit(age, 5, right=True), "muted"),
        (fit(size, 8, right=True), ink),
    ]
    return apart(title, right, width)


def preview(entry: Entry, details: Details | None, brief: bool, width: int) -> Iterator[Line]:
    """`brief` gives each part one line, for a low pane."""
    if not brief:
        yield from _identity(entry, details, width)
    if entry.gone:
        yield from wrapped([("The agent's file is gone. This copy still opens; r puts it back.", "warn")], width)
    if details is None:
        yield [("Not read yet…", "muted")]
        return
    yield from _fullness(entry, details, brief, width - 1)
    files = [path.removeprefix(f"{entry.project}/") for path in details.changed]
    if brief:
        changed = f"{len(files)}: {', '.join(Path(path).name for path in files[:20])}" if files else ""
        for name, text in (("first", details.first), ("last", details.last), ("files", changed)):
            if text:
                yield [(fit(name, 6), "muted"), (fit(text, width - 7), "code" if name == "files" else "")]
        return
    for name, text in (("First prompt", details.first), ("Last prompt", details.last)):
        if text:
            yield from ([], [(name, "bold you")], *wrapped([(one_line(text, 4 * width), "")], width - 1))
    yield from (
        [],
        [(f"{plural(len(files), 'file')} changed", "bold calls") if files else ("No file changed", "muted")],
    )
    for path in files[:MOST_FILES]:
        folder, slash, name = (path if len(path) < width else "…" + path[2 - width :]).rpartition("/")
        yield [(folder + slash, "muted"), (name, "")]
    if files[MOST_FILES:]:
        yield [(f"and {len(files) - MOST_FILES:,} more", "muted")]


def _identity(entry: Entry, details: Details | None, width: int) -> Iterator[Line]:
    facts = [FORMATS[entry.format].agent, details.model.removeprefix("claude-") if details else ""]
    facts += [moment(datetime.fromtimestamp(entry.updated, UTC).isoformat())]
    facts += [plural(entry.compactions, "compaction") if entry.compactions and not entry.glanced else ""]
    yield from wrapped([(entry.title, "bold")], width - 1)
    yield from wrapped([(entry.project, "accent")], width - 1) if entry.project else ()
    yield from wrapped([(" · ".join(filter(None, facts)), "muted")], width - 1)
    yield [(entry.session, "muted")]
    if entry.parent:
        yield from wrapped([("Made by ninefold from an earlier session of this line.", "summary")], width - 1)
    yield []


def _fullness(entry: Entry, details: Details, brief: bool, width: int) -> Iterator[Line]:
    """The split by kind needs every row counted, so it is left to the session's own screen."""
    if entry.tokens and details.window:
        shares, limits = {"replies": entry.tokens}, Limits(details.window, details.compact_at, details.assumed)
        line = gauge(shares, entry.estimated, limits, width)
        (total, ink), *rest = line[-3:]
        yield from [line] if brief else [bar(shares, limits, width), *wrapped([(total.lstrip(), ink), *rest], width)]

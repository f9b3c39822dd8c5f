"""The session under the cursor: how full it is, how it began and ended, and what it changed."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import cast

from textual.timer import Timer

from ninefold.errors import NinefoldError
from ninefold.text import one_line, plural
from ninefold.tokens.meter import Limits
from storage.actions.browse import read_details
from storage.formats import FORMATS
from storage.store import catalogue
from storage.store.catalogue import Details, Entry
from tui.app.page import Page
from tui.app.spans import Line, fit, wrapped
from tui.app.widgets.budget import bar, gauge, legend
from tui.app.widgets.lines import Draw
from tui.app.widgets.text_view import TextView
from tui.display import moment

MOST_FILES = 200
LARGEST_READ = 2**24  # A larger file shows only what the catalogue has.
GONE = "The agent's file is gone. This copy still opens; r puts it back."


class PreviewPane(TextView):
    """Shows what the catalogue has at once, and reads the session for the rest when the cursor stays on it."""

    _shown: "Preview | None" = None
    _manner = (False, False)
    _reading: Timer | None = None

    def clear(self, draw: Draw) -> None:
        self._shown = None
        self.show(draw)

    def follow(self, entry: Entry, brief: bool, busy: bool) -> None:
        """Counting takes memory and time, so it waits while the store is `busy`."""
        page, same = cast(Page, self.screen), self._shown and self._shown.entry == entry
        if same and self._manner == (brief, busy):
            return
        self._manner = brief, busy
        preview = self._shown = self._shown if self._shown and same else Preview(entry)
        with suppress(NinefoldError):  # The list has said what is wrong with the store.
            preview.details = preview.details or catalogue.details(page.workspace.store, entry.path)
        self._draw_preview(preview)
        counted = not (brief or busy or preview.shares)

        def arrived(read: tuple[Details, Mapping[str, int]]) -> None:
            preview.details, preview.shares = read
            self._draw_preview(preview)

        def read() -> None:
            if preview is self._shown and page.is_current:
                work = partial(read_details, page.workspace, entry, counted)
                page.job(work, arrived, group="preview", failed=lambda _: None)

        if self._reading:
            self._reading.stop()
        if (counted or preview.details is None) and entry.stamp[0] < LARGEST_READ:
            self._reading = self.set_timer(0.25 if preview.details else 0.1, read)

    def _draw_preview(self, preview: "Preview") -> None:
        if preview is self._shown:
            self.show(preview.brief if self._manner[0] else preview.whole)


@dataclass
class Preview:
    entry: Entry
    details: Details | None = None
    shares: Mapping[str, int] = field(default_factory=dict)  # Empty until every row has been counted.

    def brief(self, width: int) -> Iterator[Line]:
        """One line for each part, for a low pane."""
        entry, details = self.entry, self.details
        if details is None or entry.gone:
            yield [(GONE, "warn") if entry.gone else ("Not read yet…", "muted")]
        elif entry.tokens:
            yield gauge({"replies": entry.tokens}, entry.estimated, self._limits(details), width - 1)
        if details:
            names = ", ".join(Path(path).name for path in details.changed[:20])
            parts = [("first", details.first, ""), ("last", details.last, ""), ("files", names, "code")]
            yield from ([(fit(name, 6), "muted"), (fit(text, width - 7), ink)] for name, text, ink in parts if text)

    def whole(self, width: int) -> Iterator[Line]:
        for line in self._identity():
            yield from wrapped(line, width - 1)
        yield []
        if (details := self.details) is None:
            yield [("Not read yet…", "muted")]
            return
        yield from self._fullness(details, width - 1)
        for name, text in (("First prompt", details.first), ("Last prompt", details.last)):
            if text:
                yield from ([(name, "bold you")], *wrapped([(one_line(text, 4 * width), "")], width - 1), [])
        files = [path.removeprefix(f"{self.entry.project}/") for path in details.changed]
        yield [(f"{plural(len(files), 'file')} changed", "bold calls") if files else ("No file changed", "muted")]
        for path in files[:MOST_FILES]:
            folder, slash, name = (path if len(path) < width else "…" + path[2 - width :]).rpartition("/")
            yield [(folder + slash, "muted"), (name, "")]
        if files[MOST_FILES:]:
            yield [(f"and {len(files) - MOST_FILES:,} more", "muted")]

    def _identity(self) -> Iterator[Line]:
        entry = self.entry
        facts = [FORMATS[entry.format].agent, self.details.model.removeprefix("claude-") if self.details else ""]
        facts += [moment(datetime.fromtimestamp(entry.updated, UTC).isoformat())]
        facts += [plural(entry.compactions, "compaction") if entry.compactions and not entry.glanced else ""]
        made = "Made by ninefold from an earlier session of this line."
        lines = [(entry.title, "bold"), (entry.project, "accent"), (" · ".join(filter(None, facts)), "muted")]
        lines += [(entry.session, "muted"), (made * bool(entry.parent), "summary"), (GONE * entry.gone, "warn")]
        return ([span] for span in lines if span[0])

    def _fullness(self, details: Details, width: int) -> Iterator[Line]:
        if self.entry.tokens:
            # Until the rows are counted, the bar has no kinds, and the legend's lines are kept free for it.
            total = sum(self.shares.values()) or self.entry.tokens
            shares, limits = self.shares or {"overhead": total}, self._limits(details)
            estimated = self.entry.estimated or total != self.entry.tokens
            (figure, ink), *rest = gauge(shares, estimated, limits, width)[-3:]
            kinds = list(legend(self.shares, width))
            yield from wrapped([(figure.lstrip(), ink), *rest], width)
            yield from (bar(shares, limits, width), *kinds, *[[]] * max(1, (3 if width > 60 else 4) - len(kinds)))

    def _limits(self, details: Details) -> Limits:
        return Limits(self.entry.window, details.compact_at, details.assumed)

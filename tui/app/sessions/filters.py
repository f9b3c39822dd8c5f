"""The line above the list that shows, and changes, how it is sorted and narrowed."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from rich.cells import cell_len
from textual import events
from textual.message import Message

from ninefold.text import one_line, plural
from storage.actions.browse import ORDERS, Filter, days_ago
from storage.formats import FORMATS
from storage.store.catalogue import Entry
from tui.app.keys import available
from tui.app.spans import Line, Span, width_of
from tui.app.widgets.lines import Lines

PERIODS = {"any time": 0, "last 24 hours": 1, "last 7 days": 7, "last 30 days": 30, "over 30 days ago": -30}


@dataclass(frozen=True)
class View:
    order: str = "newest"
    project: str = ""  # Its name. Several checkouts can share one.
    agent: str = ""
    period: str = "any time"
    compacted: bool = False

    @property
    def filter(self) -> Filter:
        days = PERIODS[self.period]
        since, until = days_ago(days) if days > 0 else 0, days_ago(-days) if days < 0 else float("inf")
        return Filter("", self.agent, since, until, self.compacted, self.project)

    @property
    def narrowed(self) -> bool:
        return self != View(self.order)

    @property
    def labels(self) -> dict[str, str]:
        """By the action that changes each."""
        return {
            "sort": f"{self.order} first" if self.order.endswith("est") else f"by {self.order}",
            "project": one_line(self.project, 20) or "all projects",
            "agent": FORMATS[self.agent].agent if self.agent else "all agents",
            "period": self.period,
            "compacted": "compacted only" if self.compacted else "compacted or not",
        }


class FilterBar(Lines):
    class Changed(Message):
        pass

    def __init__(self) -> None:
        super().__init__(self._draw_view)
        self.view = View()
        self._targets: list[tuple[int, str]] = []  # Where each entry ends, and its key.

    def change(self, view: View) -> None:
        self.view = view
        self.show(self._draw_view)
        self.post_message(self.Changed())

    def choose_order(self) -> None:
        views = [replace(self.view, order=order) for order in ORDERS]
        self._choose("Sort", {view.labels["sort"]: view for view in views})

    def choose_project(self, entries: Iterable[Entry]) -> None:
        newest = sorted(entries, key=ORDERS["newest"])
        counts = Counter(entry.folder for entry in newest if entry.listed and entry.project)
        options = {
            f"{project}{' ' * (40 - cell_len(project))}  {plural(count, 'session')}": replace(
                self.view, project=project
            )
            for project, count in counts.items()
        }
        self._choose("Project", {"all projects": replace(self.view, project="")} | options)

    def choose_agent(self, entries: Iterable[Entry]) -> None:
        names = ["", *sorted({entry.format for entry in entries})]
        views = [replace(self.view, agent=name) for name in names]
        self._choose("Agent", {view.labels["agent"]: view for view in views})

    def choose_period(self) -> None:
        self._choose("Last used", {period: replace(self.view, period=period) for period in PERIODS})

    def on_click(self, event: events.Click) -> None:
        if key := next((key for end, key in self._targets if event.x <= end), ""):
            self.app.simulate_key(key)

    def _choose(self, heading: str, options: dict[str, View]) -> None:
        from tui.app.dialogs.ask import Choose

        def chosen(index: int | None) -> None:
            if index is not None:
                self.change(list(options.values())[index])

        self.app.push_screen(Choose(heading, list(options)), chosen)

    def _draw_view(self, width: int) -> list[Line]:
        line = self._spans(width, terse=False)
        return [line if width_of(line) <= width + 2 else self._spans(width, terse=True)]

    def _spans(self, width: int, terse: bool) -> Line:
        """If `terse`, what is as usual shows only its name."""
        keys, usual = available(self.screen), View().labels
        gap = "   " if width > 90 else "  "
        spans: list[Span] = []
        self._targets = []
        for action, label in self.view.labels.items():
            for binding in keys.get(action, [])[:1]:
                spans += [(f"{self.app.get_key_display(binding)} ", "bold accent")]
                spans += [
                    (binding.description if terse else label, "muted")
                    if label == usual[action]
                    else (label, "bold warn")
                ]
                spans += [(gap, "")]
                self._targets.append((width_of(spans), binding.key))
        return spans

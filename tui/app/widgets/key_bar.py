"""The footer: what can be done here, or what is being done."""

import time

from textual import events
from textual.strip import Strip
from textual.timer import Timer
from textual.widget import Widget

from tui.app.job import Job
from tui.app.keys import available
from tui.app.spans import Span, strip_of, width_of

SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
QUIET_SECONDS = 0.15  # Work that ends sooner would only make the bar flicker.


class KeyBar(Widget):
    def __init__(self) -> None:
        super().__init__()
        self._job: Job | None = None
        self._targets: list[tuple[int, str]] = []  # Where each entry ends, and its key.
        self._timer: Timer | None = None

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())
        self._timer = self.set_interval(0.1, self.refresh, pause=not self._job)

    def show_progress(self, job: Job | None) -> None:
        if job is not self._job:
            self._job = job
            if self._timer:
                (self._timer.resume if job else self._timer.pause)()
            self.refresh()

    def render_line(self, y: int) -> Strip:
        job, self._targets = self._job, []
        if job and (seconds := time.monotonic() - job.started) > QUIET_SECONDS:
            spinner = SPINNER[int(seconds * 10) % len(SPINNER)]
            line = [
                (f" {spinner} ", "accent"),
                (f"{job.label}… ", "text"),
                (f"{seconds:.0f} s " * (seconds > 1), "muted"),
            ]
            line += [(" esc", "bold accent"), (" stop", "text")] * job.stoppable
            return strip_of(self, line, self.size.width)
        shown = [first for first, *_ in available(self.screen).values() if first.show]
        entries = [
            (
                binding.key,
                [(f" {self.app.get_key_display(binding)}", "bold accent"), (f" {binding.description} ", "text")],
            )
            for binding in shown
        ]
        # Back and help stay when the rest does not fit.
        while len(entries) > 2 and sum(width_of(spans) for _, spans in entries) > self.size.width:
            del entries[-3]
        spans: list[Span] = []
        for key, entry in entries:
            spans += entry
            self._targets.append((width_of(spans), key))
        return strip_of(self, spans, self.size.width)

    def on_click(self, event: events.Click) -> None:
        if key := next((key for end, key in self._targets if event.x < end), ""):
            self.app.simulate_key(key)

"""What every screen shares: going back, help, and work that runs without blocking the interface."""

from collections.abc import Callable
from functools import partial
from threading import Thread
from typing import TYPE_CHECKING, Any, TypeVar, cast

from textual.screen import Screen

from ninefold.errors import NinefoldError
from storage.workspace import Workspace
from tui.app.job import Job
from tui.app.keys import key
from tui.app.widgets.key_bar import KeyBar

if TYPE_CHECKING:
    from tui.app.app import NinefoldApp

T = TypeVar("T")


class Page(Screen[Any]):
    """A screen yields a KeyBar last. It gets the class -narrow or -wide, and HELP opens its help."""

    HELP = ""
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (100, "-wide")]
    BINDINGS = [
        key("escape", "back", "back", "Go back, or stop what is running"),
        key("question_mark,f1", "help", "help", "Explain this screen and list its keys"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.jobs: list[Job] = []

    @property
    def shell(self) -> "NinefoldApp":
        return cast("NinefoldApp", self.app)

    @property
    def workspace(self) -> Workspace:
        return self.shell.workspace

    @property
    def holds_keys(self) -> bool:
        """Whether keys should wait, because what they would be typed into is about to be replaced."""
        return False

    def job(
        self,
        work: Callable[[], T],
        then: Callable[[T], object] | None = None,
        *,
        label: str = "",
        group: str = "",
        writes: bool = False,
        failed: Callable[[NinefoldError], object] | None = None,
    ) -> None:
        """Run `work` in a thread, and `then` with its result here. A label shows as progress.

        A newer job in the same group makes an older one's result void, and so does Escape if it is stoppable.
        Jobs that write run one at a time, in order, and finish even if the app is closed.
        """
        job = Job(label, group, writes)
        self.jobs = [other for other in self.jobs if not group or other.group != group] + [job]

        def run() -> None:
            ending: Callable[[], object]
            try:
                result = work()
                ending = partial(then, result) if then else lambda: None
            except NinefoldError as error:
                ending = partial(failed or self.shell.report, error)
            except OSError as error:
                cause = f"{error.filename or 'A file'} cannot be used: {error.strerror}."
                ending = partial(failed or self.shell.report, NinefoldError(cause, "Check it and try again."))
            except Exception as error:
                ending = partial(_raise, error)
            finally:
                if not writes:
                    store.close()
            self.call_later(self._end, job, ending)

        store = self.workspace.store
        if writes:
            self.shell.writer.submit(run)
        else:
            Thread(target=run, daemon=True).start()
        self._show_progress()

    def _end(self, job: Job, ending: Callable[[], object]) -> None:
        if job in self.jobs:
            ending()
            self.jobs = [other for other in self.jobs if other is not job]
            self._show_progress()

    def _show_progress(self) -> None:
        running = next((job for job in self.jobs if job.label), None)
        if bar := self.query_one_optional(KeyBar):
            bar.show_progress(running)

    def action_back(self) -> None:
        if any(job.stoppable for job in self.jobs):
            self.jobs = [job for job in self.jobs if not job.stoppable]
            self._show_progress()
            self.stopped()
        else:
            self.leave()

    def stopped(self) -> None:
        """The user has stopped what was running."""

    def leave(self) -> None:
        self.shell.go_back()

    def action_help(self) -> None:
        from tui.app.dialogs.help import help_for

        self.app.push_screen(help_for(self))


def _raise(error: Exception) -> None:
    raise error

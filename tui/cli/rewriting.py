"""Has a model rewrite a draft from the command line, after saying what goes where."""

import sys
import time

import click

from ninefold.errors import NinefoldError
from ninefold.models.rewrite import Progress
from storage.actions.review import Review
from storage.actions.rewrite import adopt_written, default_model, open_route, plan_for
from tui import usage
from tui.cli.output import tell

REDRAW_EVERY = 0.1


def rewrite(review: Review, route_name: str, model: str | None, ask: bool) -> None:
    """With `ask`, nothing is sent unless the user agrees."""
    intact = f"The offline draft {review.id} is saved and unchanged."
    try:
        _rewrite(review, route_name, model or default_model(review), ask)
    except NinefoldError as error:
        raise NinefoldError(error.cause, f"{error.next_step} {intact}") from None
    except KeyboardInterrupt:
        raise NinefoldError("The call was cancelled.", intact) from None


def _rewrite(review: Review, route_name: str, model: str, ask: bool) -> None:
    route, plan = open_route(route_name), plan_for(review, model)
    expected = plan.estimate()
    tell(f"To {model} at {route.destination}: {usage.size(expected, estimated=True)}, {usage.cost(expected)}.")
    if ask and not sys.stdin.isatty():
        step = "Add --yes to send it, or --with offline."
        raise NinefoldError(
            f"Nothing was sent: the config chooses {route_name}, and there is no terminal to ask in.", step
        )
    if ask and not click.confirm("Send it?", err=True):
        tell("Nothing was sent. This is the offline draft.")
        return
    stage, due = "", 0.0

    def report(progress: Progress) -> None:
        nonlocal stage, due
        if progress.stage != stage:
            _redraw("")
            tell(stage := progress.stage)
        if time.monotonic() > due:
            _redraw(f"{progress.activity}… ")
            due = time.monotonic() + REDRAW_EVERY

    try:
        written = plan.run(route, report)
    finally:
        _redraw("")
        if plan.used.requests:
            tell(usage.used(plan.used))
    adopt_written(review, written)


def _redraw(status: str) -> None:
    """One line that is written over, and so only on a terminal."""
    if sys.stderr.isatty():
        click.echo(f"\r\x1b[K{status}", nl=False, err=True)

"""Has a model rewrite a draft from the command line, after saying what goes where."""

import sys

import click

from ninefold.errors import NinefoldError
from ninefold.models.rewrite import Progress, plan_rewrite
from storage.actions.review import Review
from storage.actions.rewrite import adopt_written, default_model, open_route
from tui import usage
from tui.cli.output import tell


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
    route, plan = open_route(route_name), plan_rewrite(review.preview, model)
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
    stages = [""]

    def report(progress: Progress) -> None:
        if progress.stage != stages[-1]:
            stages.append(progress.stage)
            tell(progress.stage)

    written = plan.run(route, report)
    adopt_written(review, written)
    tell(usage.used(written.usage))

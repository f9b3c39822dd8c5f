from collections.abc import Iterator
from datetime import UTC, datetime

import click

from ninefold.text import one_line
from storage.actions.browse import ORDERS, Filter, arranged, glances
from storage.actions.survey import Survey
from storage.actions.sync import SMALL, pending
from storage.formats import FORMATS
from storage.store.catalogue import Entry
from storage.workspace import open_workspace
from tui.cli.filters import filter_options
from tui.cli.options import POSITIVE
from tui.cli.output import Span, json_option, room, show_json, show_lines, tell
from tui.cli.progress import progress
from tui.cli.syncing import caught_up
from tui.entries import age_of, marks, short_ids, size_of


@click.command("list")
@click.option(
    "--sort", "order", type=click.Choice(list(ORDERS)), default="newest", help="The order; newest by default."
)
@click.option("--limit", "-n", type=POSITIVE, metavar="N", help="Only the first N.")
@json_option
@filter_options
def command(filter: Filter, order: str, limit: int | None, as_json: bool) -> None:
    """List the sessions of every agent and project, newest first."""
    survey = Survey(open_workspace())
    if filter.compacted or order == "largest":  # A glance at a file's ends cannot tell.
        survey = caught_up(survey, pending(survey, side_files=False))
    outdated = survey.outdated()
    whole = sum(file.stamp[0] for file in outdated) < SMALL
    with progress("Reading sessions that are not stored yet"):
        known = {entry.path: entry for entry in [*survey.entries(), *glances(survey, outdated, whole)]}
    entries = arranged(known.values(), filter, order)[:limit]
    if as_json:
        show_json(
            [
                {"session": entry.session, "title": entry.title, "path": entry.path, "project": entry.project}
                | {"agent": entry.format, "updated": datetime.fromtimestamp(entry.updated, UTC)}
                | {"tokens": entry.tokens or None, "estimated": entry.estimated}
                | {"compactions": None if entry.glanced else entry.compactions}
                | {"parent": known[entry.parent].session if entry.parent in known else None, "gone": entry.gone}
                for entry in entries
            ]
        )
    elif entries:
        show_lines(_table(entries, short_ids([file.session for file in survey.files])))
    elif filter != Filter():
        tell("No session matches.")
    else:
        tell("There are no sessions yet. `ninefold FILE` opens one from anywhere, and `ninefold demo` opens a sample.")


def _table(entries: list[Entry], ids: dict[str, str]) -> Iterator[list[Span]]:
    from rich.cells import cell_len, set_cell_size

    width = max(len(ids.get(entry.session, entry.session)) for entry in entries)
    agents = max(len(FORMATS[entry.format].speaker) for entry in entries)
    left = room(width + agents + 34)
    for entry in entries:
        title, most = "↳ " * bool(entry.parent) + entry.title, max(10, left - len(marks(entry)))
        yield [
            (f"{ids.get(entry.session, entry.session):{width}}", "strong"),
            (f"  {age_of(entry):>4}  {FORMATS[entry.format].speaker:{agents}}  ", "muted"),
            (set_cell_size(one_line(entry.folder, 14), 14), "accent"),
            f" {size_of(entry):>6}  ",
            set_cell_size(title, most - 1) + "…" if cell_len(title) > most else title,
            (marks(entry), "warn"),
        ]

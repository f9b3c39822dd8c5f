from collections.abc import Iterator
from itertools import groupby

import click

from ninefold.errors import NinefoldError
from ninefold.text import one_line
from storage.actions.browse import Filter
from storage.actions.find import find_session
from storage.actions.search import Hit, search
from storage.actions.survey import Survey
from storage.actions.sync import pending
from storage.formats import FORMATS
from storage.store.words import Query
from storage.workspace import open_workspace
from tui.cli.filters import filter_options
from tui.cli.output import Span, json_option, room, show_json, show_lines, tell
from tui.cli.progress import progress
from tui.cli.syncing import caught_up
from tui.entries import age_of, marks, short_ids, standing
from tui.labels import who


# What looks like an unknown option is searched for: `ninefold search --force`.
@click.command("search", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("--session", metavar="SESSION", help="Only this session's line.")
@click.option("--limit", type=click.IntRange(min=0), default=100, show_default=True, help="0 for every match.")
@json_option
@filter_options
def command(words: tuple[str, ...], filter: Filter, session: str | None, limit: int, as_json: bool) -> None:
    """Find messages in every session.

    A message must have every word of QUERY. A word also matches longer ones that start with it; "a quoted phrase"
    matches only itself.
    """
    workspace = open_workspace()
    path = find_session(workspace, session) if session else None
    if path and path.exists():
        from storage.actions.sync import sync_session

        if not sync_session(workspace, path):  # It may be from outside the agents' folders.
            raise NinefoldError(f"{path} is forgotten or excluded, so it has no index.", "Open it and press `/`.")
    survey = Survey(workspace)
    survey = caught_up(survey, pending(survey, side_files=False))
    line = entry.line if (entry := survey.catalogued.get(str(path))) else None
    query = Query(" ".join(words))
    entries = survey.entries()
    with progress("Searching"):
        results = search(
            workspace,
            query,
            entries,
            limit or None,
            lambda entry: filter.admits(entry) and (not path or entry.line == line),
        )
    if as_json:
        show_json(list(map(_as_json, results.hits)))
    elif results.hits:
        show_lines(_as_text(query, results.hits, short_ids([file.session for file in survey.files])))
    else:
        tell("No message matches.")
    if results.more:
        tell(f"These are {limit:,} of the matches. Add a word, or use --session, --project or --limit 0.")


def _as_json(hit: Hit) -> dict[str, object]:
    entry = hit.entry
    return (
        {"session": entry.session, "message": hit.number, "snippet": hit.snippet, "in_context": hit.in_context}
        | {"who": who(hit.row, FORMATS[entry.format].speaker), "kind": hit.row.kind, "time": hit.row.time}
        | {"title": entry.title, "project": entry.project, "path": entry.path, "agent": entry.format}
        | {"continued_in": None if hit.head is entry else hit.head.session}
    )


def _as_text(query: Query, hits: list[Hit], ids: dict[str, str]) -> Iterator[list[Span]]:
    for index, (entry, group) in enumerate(groupby(hits, lambda hit: hit.entry)):
        about = " · ".join(filter(None, [entry.folder, "subagent" * entry.subagent, age_of(entry)]))
        yield from [[]] * bool(index)
        title = one_line(entry.title, room(20 + len(about + marks(entry))))
        yield [(f"{ids.get(entry.session, entry.session)}  {title}", "strong"), (f" · {about}", "muted"), marks(entry)]
        for hit in group:
            name = one_line(who(hit.row, FORMATS[entry.format].speaker), 9)
            yield [
                f"{f'#{hit.number}':>7}  {name:9} ",
                (f"{standing(hit.in_context):12}", "good" if hit.in_context else "muted"),
                *((text, "warn" if found else "") for text, found in query.split(one_line(hit.snippet, room(32)))),
            ]

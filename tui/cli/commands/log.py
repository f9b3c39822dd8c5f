import click

from storage.actions.line import Event, events, head, line_notices
from storage.actions.load import open_session
from storage.workspace import open_workspace
from tui.cli.output import Span, json_option, show_json, show_lines, tell
from tui.cli.progress import progress
from tui.display import moment


@click.command("log")
@click.argument("session")
@json_option
def command(session: str, as_json: bool) -> None:
    """List the compactions and operations of a session's line.

    The numbers are those that `rollback` and `repair` take as --compaction N.
    """
    with progress("Reading the line"):
        workspace = open_workspace()
        opened = open_session(workspace, session)
        log, notices = events(workspace, head(workspace, opened)), line_notices(workspace, opened)
    if as_json:
        show_json(list(map(_as_json, log)))
    elif log:
        show_lines(map(_line, log))
    else:
        tell("This session has never been compacted.")
    tell(*opened.notices, *notices)


def _as_json(event: Event) -> dict[str, object]:
    session = event.operation and event.operation.target.session
    about = {"compaction": event.number, "kind": event.kind, "time": event.time, "text": event.description}
    return about | {"native": event.operation is None, "undone": event.undone, "session": session}


def _line(event: Event) -> list[Span]:
    return [
        (f"{event.number or '':>3}", "strong"),
        (f"  {moment(event.time):16}  ", "muted"),
        (event.description, "muted" if event.undone else ""),
    ]

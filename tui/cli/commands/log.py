import click

from storage.actions.line import events, head, line_notices
from storage.actions.load import open_session
from storage.workspace import open_workspace
from tui.cli.output import json_option, show, show_json, tell
from tui.display import moment


@click.command("log")
@click.argument("session")
@json_option
def command(session: str, as_json: bool) -> None:
    """List the compactions and operations of a session's line."""
    workspace = open_workspace()
    opened = open_session(workspace, session)
    log = events(workspace, head(workspace, opened))
    tell(*line_notices(workspace, opened))
    if as_json:
        show_json(
            [
                {"compaction": event.number, "kind": event.kind, "time": event.time, "text": event.description}
                | {"native": event.operation is None, "session": event.operation and event.operation.target.session}
                for event in log
            ]
        )
    elif log:
        show("\n".join(f"{event.number or '':>3}  {moment(event.time):16}  {event.description}" for event in log))
    else:
        tell("This session has never been compacted.")

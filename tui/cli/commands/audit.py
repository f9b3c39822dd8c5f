from collections.abc import Iterator

import click

from ninefold.check.finding import Finding
from ninefold.conversation.history import Compaction
from ninefold.text import plural
from storage.actions.audit import Audit
from storage.actions.load import open_session
from storage.workspace import open_workspace
from tui.cli.findings import finding_json, finding_spans
from tui.cli.output import Span, json_option, show_json, show_lines, tell
from tui.cli.progress import progress
from tui.display import moment


@click.command("audit")
@click.argument("session")
@json_option
def command(session: str, as_json: bool) -> None:
    """Show what the agent's own compactions lost or made up."""
    with progress("Checking each compaction"):
        workspace = open_workspace()
        opened = open_session(workspace, session)
        audit = Audit(workspace, opened, opened.conversation)
        report = [
            (number, event, audit.findings(event)) for number, event in enumerate(opened.compactions, 1) if event.native
        ]
    if as_json:
        show_json([_as_json(*entry) for entry in report])
    elif report:
        show_lines([line for entry in report for line in ([], *_lines(*entry))][1:])
    else:
        tell("The agent has not compacted this session.")
    tell(*opened.notices)
    if not as_json and any(findings for *_, findings in report):
        tell("Next: ninefold repair or ninefold rollback, with the session and --compaction N")


def _as_json(number: int, event: Compaction, findings: list[Finding]) -> dict[str, object]:
    about = {"compaction": number, "trigger": event.trigger, "time": event.time, "readable": bool(event.summary)}
    return about | {"findings": list(map(finding_json, findings))}


def _lines(number: int, event: Compaction, findings: list[Finding]) -> Iterator[list[Span]]:
    about = " · ".join(filter(None, [event.trigger, moment(event.time), f"after #{event.at}"]))
    yield [(f"Compaction {number}: {plural(len(findings), 'finding')}", "strong"), (f" · {about}", "muted")]
    if not event.summary:
        yield ["  Its summary cannot be read, so only what it kept is checked."]
    yield from map(finding_spans, findings)

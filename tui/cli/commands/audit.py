import click

from ninefold.text import plural
from storage.actions.audit import findings_of
from storage.actions.load import open_session
from storage.workspace import open_workspace
from tui.cli.drafts import finding_json, finding_line
from tui.cli.output import json_option, show, show_json, tell
from tui.display import moment


@click.command("audit")
@click.argument("session")
@json_option
def command(session: str, as_json: bool) -> None:
    """Show what the agent's own compactions lost or made up."""
    workspace = open_workspace()
    opened = open_session(workspace, session)
    report = []
    for number, event in enumerate(opened.compactions, 1):
        if event.native:
            findings = findings_of(workspace, opened, opened.conversation, event)
            entry = {
                "compaction": number,
                "trigger": event.trigger,
                "time": event.time,
                "readable": bool(event.summary),
            }
            report.append(entry | {"findings": list(map(finding_json, findings))})
            if not as_json:
                sealed = "" if event.summary else "; its summary cannot be read, so only what it kept is checked"
                name = f"Compaction {number} ({event.trigger}, {moment(event.time)})"
                show(f"{name}: {plural(len(findings), 'finding')}{sealed}")
                for finding in findings:
                    show(finding_line(finding))
    if as_json:
        show_json(report)
    elif not report:
        tell("The agent has not compacted this session.")

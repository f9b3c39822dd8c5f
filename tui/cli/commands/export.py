import re

import click

from ninefold.conversation.messages import copied, to_messages
from ninefold.conversation.rows import Kind, Row
from storage.actions.load import open_session
from storage.workspace import open_workspace
from tui.cli.output import json_option, show, show_json, tell
from tui.cli.progress import progress
from tui.labels import body, who


@click.command("export")
@click.argument("session")
@click.option(
    "--format",
    "form",
    type=click.Choice(["messages", "markdown"]),
    default="messages",
    help="Messages API JSON, or Markdown.",
)
@json_option
def command(session: str, form: str, as_json: bool) -> None:
    """Print the context: what the model would be sent now."""
    with progress("Reading the session"):
        opened = open_session(open_workspace(), session)
    context = opened.conversation.context
    tell(*opened.notices)
    if form == "messages":
        show_json({"messages": to_messages(copied(context, thinking=True))})
        return
    parts = [_markdown(row, opened.format.speaker) for row in context if row.text or row.kind is not Kind.THINKING]
    text = "\n\n".join([f"# Session {_plain(opened.id)}", *parts])
    if as_json:
        show_json({"markdown": text})
    else:
        show(text)


def _markdown(row: Row, speaker: str) -> str:
    """Fenced, so that no viewer takes conversation text for a heading, an image or HTML."""
    text = body(row)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"## #{row.number} {_plain(who(row, speaker))}\n\n{fence}text\n{text}\n{fence}"


def _plain(name: str) -> str:
    return re.sub(r"[^\w .-]", " ", name)

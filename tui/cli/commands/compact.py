from pathlib import Path

import click

from ninefold.compaction.draft import Options, Template
from storage.actions.load import open_session
from storage.actions.review import start_review
from storage.workspace import open_workspace
from tui.cli.drafts import print_draft
from tui.cli.options import POSITIVE, accept_option, project_option
from tui.cli.output import json_option
from tui.cli.progress import progress


@click.command("compact")
@click.argument("session")
@click.option(
    "--with",
    "route",
    type=click.Choice(["offline", "api", "claude"]),
    help="Who writes the summary: ninefold itself, the Anthropic API, or your logged-in Claude Code.",
)
@click.option("--model", metavar="NAME", help="The model that writes it. By default the session's own.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before sending to the summariser that the config names.")
@click.option("--focus", default="", metavar="TEXT", help="What the summary should favour.")
@click.option(
    "--template", type=click.Choice(["nine", "brief"]), default="nine", help="Nine sections, or a short form."
)
@click.option("--budget", type=POSITIVE, metavar="TOKENS", help="The size of the new messages together.")
@click.option("--keep-turns", type=click.IntRange(min=0), default=0, metavar="N", help="Also keep the last N turns.")
@click.option("--up-to", type=POSITIVE, metavar="N", help="Compact only what comes before message #N.")
@click.option("--no-attachments", is_flag=True, help="Attach no files, plan, to-dos, skills or hook text.")
@project_option
@accept_option
@json_option
def command(
    session: str,
    route: str | None,
    model: str | None,
    yes: bool,
    focus: str,
    template: Template,
    budget: int | None,
    keep_turns: int,
    up_to: int | None,
    no_attachments: bool,
    project: Path | None,
    accept_it: bool,
    as_json: bool,
) -> None:
    """Save and print a draft of the next context."""
    workspace = open_workspace()
    summariser = route or workspace.config.summariser
    if model and summariser == "offline":
        raise click.UsageError("--model needs --with api or --with claude.")
    options = Options(template, budget, keep_turns, up_to, focus, not no_attachments)
    with progress("Drafting"):
        review = start_review(workspace, open_session(workspace, session), options, project)
    if summariser != "offline":
        from tui.cli.rewriting import rewrite

        rewrite(review, summariser, model, ask=not (route or yes))
    print_draft(review, as_json, accept_it)

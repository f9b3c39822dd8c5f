import os
import sys
from typing import IO

import click

from ninefold.errors import NinefoldError
from storage.actions.review import open_review
from storage.workspace import open_workspace
from tui.cli.drafts import print_draft
from tui.cli.output import json_option
from tui.cli.progress import progress
from tui.editor import edited


@click.command("edit")
@click.argument("draft")
@click.option("--section", type=int, required=True, metavar="N", help="Its number; 0 is the lead-in.")
@click.option("--file", metavar="FILE", help="Take the text from here, or with - from standard input.")
@json_option
def command(draft: str, section: int, file: str | None, as_json: bool) -> None:
    """Replace a section of a draft, from a file or in $EDITOR."""
    with progress("Reading the session"):
        review = open_review(open_workspace(), draft)
    current = review.section(section).text
    if file is None:
        if not (sys.stdin.isatty() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
            raise NinefoldError("There is no terminal to open an editor in.", "Give the text with --file, or --file -.")
        review.edit(section, edited(current))
    else:
        with click.open_file(file, "rb") as stream:
            review.edit(section, _text(stream, file))
    print_draft(review, as_json)


def _text(stream: IO[bytes], name: str) -> str:
    try:
        return stream.read().decode("utf-8-sig").replace("\r\n", "\n").rstrip("\n")
    except UnicodeDecodeError:
        raise NinefoldError(f"{name} is not UTF-8 text.", "Save it as UTF-8; the draft is unchanged.") from None

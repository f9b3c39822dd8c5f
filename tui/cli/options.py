"""Options that several commands share."""

import re
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ninefold.conversation.rows import Row
    from storage.session import Session

POSITIVE = click.IntRange(min=1)
accept_option = click.option("--accept", "accept_it", is_flag=True, help="Accept the draft at once.")
force_option = click.option("--force", is_flag=True, help="Write it whole, even past the auto-compact line.")
project_option = click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Read files again from this folder.",
)
window_option = click.option("--window", type=POSITIVE, metavar="TOKENS", help="The size of the context window.")


def number(text: str) -> int:
    """A message's number: 7 or #7."""
    if not re.fullmatch(r"#?\d+", text):
        raise ValueError(f"{text!r} is not a message number.")
    return int(text.lstrip("#"))


def span(text: str) -> range:
    """Message numbers: 7, #7 or 7-12."""
    found = re.fullmatch(r"#?(\d+)(?:-#?(\d+))?", text)
    if not found or int(found[2] or found[1]) < int(found[1]):
        raise ValueError(f"{text!r} is not a number, or a range such as 7-12.")
    return range(int(found[1]), int(found[2] or found[1]) + 1)


def ranges(numbers: list[int]) -> str:
    """The reverse: #4 #7-12."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return " ".join(f"#{run[0]}-{run[-1]}" if run[1:] else f"#{run[0]}" for run in runs)


def rows_in(session: "Session", spans: tuple[range, ...]) -> list["Row"]:
    return list({n: session.row(n) for numbers in spans for n in numbers}.values())


messages_argument = click.argument("messages", nargs=-1, type=span)

"""Options that several commands share."""

import re
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ninefold.conversation.rows import Row
    from storage.session import Session

POSITIVE = click.IntRange(min=1)
accept_option = click.option("--accept", "accept_it", is_flag=True, help="Accept the draft at once.")
force_option = click.option("--force", is_flag=True, help="Write it whole, even past the auto-compact line.")
window_option = click.option("--window", type=POSITIVE, metavar="TOKENS", help="The size of the context window.")


def span(text: str) -> range:
    """Message numbers: 7, #7 or 7-12."""
    found = re.fullmatch(r"#?(\d+)(?:-#?(\d+))?", text)
    if not found or int(found[2] or found[1]) < int(found[1]):
        raise ValueError(f"{text!r} is not a number, or a range such as 7-12.")
    return range(int(found[1]), int(found[2] or found[1]) + 1)


def rows_in(session: "Session", spans: tuple[range, ...]) -> list["Row"]:
    return list({number: session.row(number) for numbers in spans for number in numbers}.values())


messages_argument = click.argument("messages", nargs=-1, type=span)

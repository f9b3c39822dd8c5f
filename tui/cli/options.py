"""Options that several commands share."""

import click

POSITIVE = click.IntRange(min=1)
accept_option = click.option("--accept", "accept_it", is_flag=True, help="Accept the draft at once.")
force_option = click.option("--force", is_flag=True, help="Write it whole, even past the auto-compact line.")
window_option = click.option("--window", type=POSITIVE, metavar="TOKENS", help="The size of the context window.")

"""How the commands name a message in a table."""

from ninefold.conversation.rows import Row
from tui.cli.output import Span
from tui.labels import outcome, what


def subject(row: Row, project: str, width: int) -> list[Span]:
    ending = f" · {outcome(row)}" if outcome(row) else ""
    return [what(row, project, width - len(ending)), (ending, "bad")]

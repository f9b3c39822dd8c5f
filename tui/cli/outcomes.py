"""How the commands print the session that accepting, rolling back or redoing leads to."""

from storage.actions.move import Outcome
from tui.cli.output import Span, show_json, show_lines, tell


def print_outcome(outcome: Outcome, as_json: bool) -> None:
    if as_json:
        show_json(outcome_json(outcome))
    else:
        lines: list[list[Span]] = [[(outcome.headline, "good"), (f" Continue in {outcome.path}", "muted")]]
        if outcome.switch:
            lines += [["In the running client, type:"], [(f"  {outcome.switch}", "strong")]]
        lines += [[f"{'Or resume' if outcome.switch else 'Resume'} it with:"], [(f"  {outcome.resume}", "strong")]]
        show_lines(lines)
    tell(*outcome.notices)


def outcome_json(outcome: Outcome) -> dict[str, object]:
    where = {"session": outcome.session, "path": str(outcome.path)}
    return where | {"resume": outcome.resume, "switch": outcome.switch, "notices": outcome.notices}

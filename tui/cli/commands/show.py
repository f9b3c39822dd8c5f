from collections.abc import Iterator

import click

from ninefold.conversation.messages import to_messages
from ninefold.text import plural
from ninefold.tokens.vocabulary import encoding
from ninefold.tokens.weight import Weight, weigh
from storage.actions.line import line_notices
from storage.actions.load import open_session
from storage.session import Session
from storage.workspace import open_workspace
from tui.cli import options
from tui.cli.output import Span, json_option, room, show, show_json, show_lines, tell
from tui.cli.progress import progress
from tui.cli.rows import subject
from tui.display import tokens
from tui.labels import body, outcome, who

LISTED = 5
GAUGE, BAR = 40, 12  # Columns.


@click.command("show")
@click.argument("session")
@click.option("--message", "number", metavar="N", type=options.number, help="Print message #N whole.")
@options.window_option
@json_option
def command(session: str, number: int | None, window: int | None, as_json: bool) -> None:
    """Show the budget and what fills it, or one message whole."""
    with progress("Reading the session"):
        workspace = open_workspace()
        if number is None:
            encoding()  # First, so that the rows take the memory that loading it frees.
        opened = open_session(workspace, session, skim=number is None)
    if number is not None:
        _print_message(opened, number, as_json)
        return
    with progress("Counting tokens"):
        opened.window = window or opened.window
        weight, notices = weigh(opened.conversation, opened.meter), opened.notices + line_notices(workspace, opened)
    if as_json:
        show_json(_as_json(opened, weight) | {"notices": notices})
    else:
        show_lines([*_budget(opened), *_tables(opened, weight)])
    tell(*notices)


def _print_message(session: Session, number: int, as_json: bool) -> None:
    row = session.row(number)
    name = who(row, session.format.speaker)
    if as_json:
        held = any(other.id == row.id for other in session.conversation.context)
        show_json(
            {"session": session.id, "message": number, "who": name, "kind": row.kind, "time": row.time}
            | {"text": body(row), "typed": row.said, "outcome": outcome(row)}
            | {"in_context": held, "rewound": row.rewound}
        )
    else:
        tell(" · ".join(filter(None, [f"#{number} {name}", outcome(row), "rewound" * row.rewound])))
        show(body(row))


def _as_json(session: Session, weight: Weight) -> dict[str, object]:
    meter, limits, conversation = session.meter, session.limits, session.conversation
    return {
        "session": session.id,
        "title": session.title,
        "path": str(session.path),
        "agent": session.format.name,
        "model": conversation.model,
        "tokens": meter.total,
        "estimated": meter.estimated,
        "overhead": meter.overhead,
        "window": limits.window,
        "window_assumed": limits.assumed,
        "auto_compact": limits.compact_at,
        "messages": len(to_messages(conversation.context)),
        "rows": len(conversation.rows),
        "compactions": len(session.compactions),
        "shares": meter.shares,
        "tools": weight.tools,
        "files": weight.files,
        "largest": [{"message": row.number, "tokens": meter.rows[row.id]} for row in weight.largest[:20]],
        "unreadable_lines": len(session.transcript.unreadable),
    }


def _budget(session: Session) -> Iterator[list[Span]]:
    meter, limits, conversation = session.meter, session.limits, session.conversation
    yield [(session.title, "strong")]
    yield [(f"{session.id} · {session.format.agent} · {conversation.model or 'model not recorded'}", "muted")]
    yield []
    left, share = limits.compact_at - meter.total, meter.total / limits.window
    gauge = ("█" * min(GAUGE, round(share * GAUGE))).ljust(GAUGE, "░")
    line = GAUGE * limits.compact_at // limits.window
    yield [(f"{gauge[:line]}│{gauge[line:]}", "accent" if left > 0 else "bad"), f"  {share:.0%}"]
    assumed = " (window assumed)" * limits.assumed
    yield [(tokens(meter.total, meter.estimated), "strong"), f" of {limits.window:,} tokens{assumed}"]
    counts = plural(len(to_messages(conversation.context)), "message"), plural(len(session.compactions), "compaction")
    yield [" · ".join([*counts, f"auto-compacts in ~{left:,}" if left > 0 else "past the auto-compact line"])]


def _tables(session: Session, weight: Weight) -> Iterator[list[Span]]:
    meter, project, speaker = session.meter, session.conversation.project, session.format.speaker
    tables: dict[str, list[tuple[int, list[Span]]]] = {
        "By kind": [(count, [name]) for name, count in meter.shares.items() if count]
    }
    for title, loads in (("By tool", weight.tools), ("By file", weight.files)):
        tables[title] = [(load.tokens, [load.name, (f" ({load.detail})", "muted")]) for load in loads[:LISTED]]
    tables["Largest"] = [
        (meter.rows[row.id], [f"#{row.number} {who(row, speaker)} ", *subject(row, project, min(70, room(40)))])
        for row in weight.largest[:LISTED]
    ]
    longest = max([1, *(count for entries in tables.values() for count, _ in entries)])
    for title, entries in tables.items():
        if entries:
            yield []
            yield [(title, "strong")]
        for count, name in entries:
            yield [f"{tokens(count, True):>10} ", (f"{'▇' * round(BAR * count / longest):{BAR}} ", "accent"), *name]

import click

from ninefold.conversation.messages import to_messages
from ninefold.tokens.weight import weigh
from storage.actions.line import line_notices
from storage.actions.load import open_session
from storage.session import Session
from storage.workspace import open_workspace
from tui.cli.options import window_option
from tui.cli.output import json_option, show, show_json, tell
from tui.display import tokens
from tui.labels import body, what, who

LISTED = 5


@click.command("show")
@click.argument("session")
@click.option(
    "--message", "number", metavar="N", type=lambda text: int(text.lstrip("#")), help="Print message #N whole."
)
@window_option
@json_option
def command(session: str, number: int | None, window: int | None, as_json: bool) -> None:
    """Show the budget and what fills it, or one message whole."""
    workspace = open_workspace()
    opened = open_session(workspace, session)
    opened.window = window or opened.window
    if number is None:
        _budget(opened, opened.notices + line_notices(workspace, opened), as_json)
    else:
        _message(opened, number, as_json)


def _message(session: Session, number: int, as_json: bool) -> None:
    row = session.row(number)
    name = who(row, session.format.speaker)
    if as_json:
        held = any(other.id == row.id for other in session.conversation.context)
        show_json(
            {"session": session.id, "message": number, "who": name, "kind": row.kind, "time": row.time}
            | {"text": body(row), "typed": row.said, "in_context": held, "rewound": row.rewound}
        )
    else:
        tell(f"#{number} {name}{' (rewound)' * row.rewound}")
        show(body(row))


def _budget(session: Session, notices: list[str], as_json: bool) -> None:
    meter, limits, conversation = session.meter, session.limits, session.conversation
    weight = weigh(conversation, meter)
    messages = len(to_messages(conversation.context))
    tell(*notices)
    if as_json:
        show_json(
            {"session": session.id, "title": session.title, "path": str(session.path), "agent": session.format.name}
            | {"model": conversation.model, "tokens": meter.total, "estimated": meter.estimated}
            | {"overhead": meter.overhead, "window": limits.window, "window_assumed": limits.assumed}
            | {"auto_compact": limits.compact_at, "messages": messages, "rows": len(conversation.rows)}
            | {"compactions": len(session.compactions), "shares": meter.shares, "notices": notices}
            | {"tools": weight.tools, "files": weight.files, "unreadable_lines": len(session.transcript.unreadable)}
            | {"largest": [{"message": row.number, "tokens": meter.rows[row.id]} for row in weight.largest[:20]]}
        )
        return
    left = limits.compact_at - meter.total
    lines = [
        f"{session.title}\n{session.id} · {session.format.agent} · {conversation.model or 'model not recorded'}\n",
        f"{tokens(meter.total, meter.estimated)} of {limits.window:,} tokens{' (window assumed)' * limits.assumed}"
        f" · {meter.total / limits.window:.0%} · {messages:,} messages · "
        + (f"auto-compacts in ~{left:,}" if left > 0 else "past the auto-compact line"),
    ]
    tables = {
        "By kind": [(count, name) for name, count in meter.shares.items() if count],
        "By tool": [(load.tokens, f"{load.name} ({load.detail})") for load in weight.tools[:LISTED]],
        "By file": [(load.tokens, f"{load.name} ({load.detail})") for load in weight.files[:LISTED]],
        "Largest": [
            (
                meter.rows[row.id],
                f"#{row.number} {who(row, session.format.speaker)} {what(row, conversation.project, 70)}",
            )
            for row in weight.largest[:LISTED]
        ],
    }
    for title, entries in tables.items():
        lines += [f"\n{title}", *(f"{tokens(count, True):>10}  {name}" for count, name in entries)] if entries else []
    show("\n".join(lines))

import sys
from threading import Event

import click

from ninefold.errors import NinefoldError
from ninefold.text import one_line
from storage.actions.chat import CHATS, COMMAND, Chat
from storage.actions.load import open_session
from storage.actions.rewrite import open_route
from storage.workspace import open_workspace
from tui.cli.options import window_option
from tui.cli.output import json_option, show, show_json, tell


@click.command("chat")
@click.argument("session", required=False)
@click.option("--auto-compact", is_flag=True, help="Compact before a request that would pass the auto-compact line.")
@click.option("--model", metavar="NAME", help="The model to talk to. By default the conversation's own.")
@click.option("--system", default="", metavar="TEXT", help="The system prompt of a new chat.")
@click.option(
    "--with",
    "summariser",
    type=click.Choice(["api", "offline"]),
    default="api",
    help="Who writes the summaries: the chat's own model, or ninefold itself.",
)
@window_option
@json_option
def command(
    session: str | None,
    auto_compact: bool,
    model: str | None,
    system: str,
    summariser: str,
    window: int | None,
    as_json: bool,
) -> None:
    """Start or continue a Messages API conversation. In a pipe, each line of input is a message."""
    if session and system:
        raise click.UsageError("--system is for a new chat; a conversation keeps its own.")
    workspace = open_workspace()
    workspace.config.window = window or workspace.config.window
    opened = open_session(workspace, session) if session else None
    chat = Chat(workspace, opened, model, system, auto_compact, offline_summaries=summariser == "offline")
    if as_json or not sys.stdin.isatty():
        _in_a_pipe(chat, as_json)
    else:
        from tui.app.chat.screen import ChatScreen
        from tui.app.launch import launch

        launch(workspace, ChatScreen(chat))


def _in_a_pipe(chat: Chat, as_json: bool) -> None:
    route, cancel, replies = open_route("api"), Event(), []
    tell(f"To {chat.model} at {route.destination}.")
    try:
        for line in filter(str.strip, (raw.decode(errors="replace").rstrip("\r\n") for raw in sys.stdin.buffer)):
            name, focus = found.groups("") if (found := COMMAND.fullmatch(line)) else ("", "")
            if name == "quit":
                break
            if name == "compact":
                chat.compact(route, tell, cancel, focus)
            elif name == "undo":
                tell(f"Taken back: {one_line(chat.take_back())}")
            elif name:
                raise NinefoldError(f"There is no /{name} in a pipe.", "To send it, start the line with a space.")
            else:
                chat.say(line, route, tell, cancel)
                replies.append(chat.answer(route, lambda _: None, tell, cancel))
                if not as_json:
                    show(replies[-1])
    finally:
        if chat.session:
            tell(f"Continue with: {CHATS.resume(chat.session.transcript)}")
    if as_json:
        session = chat.session
        place = {"session": session.id, "path": session.path} if session else {"session": None, "path": None}
        show_json({**place, "replies": replies, "tokens": chat.meter().total, "window": chat.limits.window})

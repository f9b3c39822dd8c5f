"""The lines above the message list, and the dividers within it."""

from pathlib import PurePath

from ninefold.conversation.rows import Row
from ninefold.text import plural
from ninefold.tokens.meter import Meter, anchor
from storage.session import Session
from tui.app.spans import Line, apart, width_of
from tui.app.widgets.budget import bar, budget, gauge
from tui.display import moment, tokens


def banner(session: Session, width: int, place: str = "") -> list[Line]:
    conversation = session.conversation
    project = PurePath(conversation.project).name or session.format.agent
    facts = [conversation.model.removeprefix("claude-")]
    facts += [plural(len(session.compactions), "compaction")] if session.compactions else []
    left = [(project[:30], "bold accent"), (" · ", "muted"), (session.title, "bold")]
    return [apart(left, [(place, "bold accent") if place else (" · ".join(filter(None, facts)), "muted")], width)]


def fullness(session: Session, meter: Meter | None, width: int) -> list[Line]:
    """Until the rows are counted, the recorded usage stands in."""
    if meter:
        return budget(meter, session.limits, width)
    last = anchor(session.conversation)
    recorded = gauge({"overhead": last.input + last.output}, True, session.limits, width) if last else []
    return [recorded, [("counting…", "muted")]]


def with_dividers(session: Session) -> list[Row | str]:
    items: list[Row | str] = list(session.conversation.rows)
    numbers = {event.id: number for number, event in enumerate(session.compactions, 1)}
    for event in reversed(session.conversation.compactions):
        name = f"compaction {numbers[event.id]} · " if event.id in numbers else ""
        size = f" at {tokens(event.tokens)} tokens" if event.tokens else ""
        items.insert(event.at, f"{name}{event.trigger}{size} · {moment(event.time)}".rstrip(" ·"))
    return items


def drafted(session: Session, after: Meter | None, width: int) -> list[Line]:
    """The effect of the draft in hand, on the same scale as the bar above it."""
    if after is None:
        return []
    meter = session.meter
    size = width_of(gauge(meter.shares, meter.estimated, session.limits, width)[:-3])
    figures = [(f"  {tokens(after.total, True)}", "bold"), (" after the draft · c reviews it", "muted")]
    return [[*bar(after.shares, session.limits, size), *figures]]

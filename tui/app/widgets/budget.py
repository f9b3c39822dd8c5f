"""The budget bar: a window filled by kind, with the line at which the agent compacts."""

import os
from collections.abc import Iterator, Mapping
from itertools import groupby

from ninefold.tokens.meter import SHARES, Limits, Meter
from tui.app.spans import Line, Span, width_of
from tui.display import change, rounded, tokens

# Without colour, neighbours differ in texture.
GLYPHS = dict(zip(SHARES, "▒█▄▓▒█▓▄" if os.environ.get("NO_COLOR") else "▆" * len(SHARES), strict=True))


def bar(shares: Mapping[str, int], limits: Limits, width: int) -> list[Span]:
    """`shares` is by the names in GLYPHS."""
    scale = width / max(limits.window, sum(shares.values()), 1)
    cells: list[Span] = []
    running = 0
    for name, count in shares.items():
        running += count
        cells += [(GLYPHS[name], name)] * (max(round(running * scale), count > 0) - len(cells))
    cells += [("▂", "track")] * (width - len(cells))
    if cells:
        cells[min(int(limits.compact_at * scale), width - 1)] = ("┃", "bad")
    return [(glyph * len(list(run)), style) for (glyph, style), run in groupby(cells)]


def gauge(shares: Mapping[str, int], estimated: bool, limits: Limits, width: int) -> Line:
    total = sum(shares.values())
    left = limits.compact_at - total
    window = rounded(limits.window) if width < 100 else f"{limits.window:,}"
    figures = [
        (f"  {tokens(total, estimated)}", "bold"),
        (f" / {'~' * limits.assumed}{window} · {total / limits.window:.0%} · ", "muted"),
        (f"auto-compacts in ~{rounded(left)}", "warn" if left < limits.window / 10 else "muted")
        if left > 0
        else ("past the auto-compact line", "bad"),
    ]
    return [*bar(shares, limits, max(10, width - width_of(figures))), *figures]


def legend(shares: Mapping[str, int], width: int) -> Iterator[Line]:
    line: list[Span] = []
    for name, count in shares.items():
        entry = [(GLYPHS[name].replace("▆", "■"), name), (f" {name} ", "muted"), (f"~{rounded(count)}  ", "")]
        if count and width_of(line + entry) - 2 > width:
            yield line
            line = []
        line += entry if count else []
    yield line


def budget(meter: Meter, limits: Limits, width: int) -> list[Line]:
    return [gauge(meter.shares, meter.estimated, limits, width), *legend(meter.shares, width)]


def comparison(before: Meter, after: Meter, messages: tuple[int, int], limits: Limits, width: int) -> list[Line]:
    saving = [
        (" · history ", "muted"),
        (change(before.history, after.history), "bold good" if after.total < before.total else "bold warn"),
    ]
    digits = len(f"{max(messages):,}")
    lines: list[Line] = []
    for name, meter, count in (("before ", before, messages[0]), ("after  ", after, messages[1])):
        figures = [
            (f" {tokens(meter.total, meter.estimated):>10}", "bold"),
            (f"  {count:>{digits},} message{' ' if count == 1 else 's'}", "muted"),
        ]
        size = max(10, width - len(name) - width_of(figures + saving))
        lines.append([(name, "muted"), *bar(meter.shares, limits, size), *figures, *saving * (meter is after)])
    return lines

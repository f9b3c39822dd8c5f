"""The options that narrow `list` and `search` to some sessions."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import Any

import click

from storage.actions.browse import Filter, days_ago
from storage.formats import FORMATS

_DAYS = {"h": 1 / 24, "d": 1, "w": 7, "mo": 30, "y": 365}


def _time(text: str) -> float:
    if found := re.fullmatch(r"(\d{1,6})(h|d|w|mo|y)", text):
        return days_ago(int(found[1]) * _DAYS[found[2]])
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise click.BadParameter("give a date such as 2026-03-01, or an age such as 12h, 3d, 2w, 6mo or 1y") from None


def _project(text: str) -> str:
    return str(Path(text).expanduser().resolve()) if text in (".", "..") or Path(text).name != text else text


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets them as one argument, `filter`."""

    @click.option("--project", type=_project, metavar="NAME", help="A part of its name, or a folder that it is in.")
    @click.option("--agent", type=click.Choice(list(FORMATS)), help="Only this agent's sessions.")
    @click.option("--since", type=_time, metavar="WHEN", help="Last used on or after 2026-03-01, or within 3d.")
    @click.option("--until", type=_time, metavar="WHEN", help="Last used before then.")
    @click.option("--compacted", is_flag=True, help="Only sessions that have compactions.")
    @wraps(command)
    def filtered(**options: Any) -> None:
        given = {name: options.pop(name) for name in ("project", "agent", "since", "until", "compacted")}
        command(filter=Filter(**{name: value for name, value in given.items() if value is not None}), **options)

    return filtered

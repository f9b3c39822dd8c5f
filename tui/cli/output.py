"""Data goes to standard output, and everything else to standard error. No control character gets through."""

import os
import sys
from collections.abc import Iterable
from typing import Literal, TextIO

import click
import msgspec

from tui.display import json_safe, printable

Style = Literal["", "strong", "muted", "good", "warn", "bad", "accent"]
Span = str | tuple[str, Style]
_CODES = {"strong": 1, "muted": 2, "bad": 31, "good": 32, "warn": 33, "accent": 36}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def show(*spans: Span) -> None:
    show_lines([spans])


def show_lines(lines: Iterable[Iterable[Span]]) -> None:
    """Styles show only on a terminal, and not with NO_COLOR."""
    coloured = is_terminal(sys.stdout) and not os.environ.get("NO_COLOR")
    click.echo("\n".join("".join(_drawn(span, coloured) for span in line) for line in lines).encode())


def show_json(value: object) -> None:
    click.echo(json_safe(msgspec.json.format(msgspec.json.encode(value, enc_hook=str)).decode()).encode())


def tell(*lines: str) -> None:
    for line in lines:
        click.echo(printable(line).encode(), err=True)


def room(used: int) -> int:
    """The columns left in a line of a table. A pipe gets more than any terminal."""
    from shutil import get_terminal_size

    return max(30, get_terminal_size().columns - used) if sys.stdout.isatty() else 200


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def _drawn(span: Span, coloured: bool) -> str:
    text, style = (span, "") if isinstance(span, str) else span
    return f"\x1b[{_CODES[style]}m{printable(text)}\x1b[0m" if coloured and style and text else printable(text)

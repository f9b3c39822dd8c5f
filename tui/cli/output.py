"""Data goes to standard output, and everything else to standard error. No control character gets through."""

import click
import msgspec

from tui.display import json_safe, printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def show(text: str) -> None:
    click.echo(printable(text).encode())


def show_json(value: object) -> None:
    click.echo(json_safe(msgspec.json.format(msgspec.json.encode(value, enc_hook=str)).decode()).encode())


def tell(*lines: str) -> None:
    for line in lines:
        click.echo(printable(line).encode(), err=True)

"""Writes the manual's command and key references from the code."""

import inspect
from pathlib import Path

import click
from textual.keys import format_key

from tui.app.keymap import bindings_by_place
from tui.cli import ninefold

DOCS = Path(__file__).parents[2] / "docs"

COMMANDS_HEAD = """\
# Commands

`ninefold` alone opens the app, and `ninefold SESSION` opens it on one session.

- `SESSION` is a file path, an id or a unique prefix of one, or `last`. `DRAFT` is a draft's id, or `last`.
- Data goes to standard output, progress and errors to standard error. Commands print no colour.
- Exit 1 is a failure, explained in one line with a next step. Exit 2 is a usage error.
- `--version` and `--help` do the usual.

For shell completion, add the line for your shell to its start-up file:

```sh
eval "$(_NINEFOLD_COMPLETE=bash_source ninefold)"    # bash 4.4 or later
eval "$(_NINEFOLD_COMPLETE=zsh_source ninefold)"     # zsh
_NINEFOLD_COMPLETE=fish_source ninefold | source     # fish
```
"""

KEYS_HEAD = """\
# Keys

`?` lists the keys of the screen in front, and Ctrl+P finds any of them by name. In a list, the arrows or `j` and `k`
move, `g` and `G` go to either end, and Tab changes pane. A click selects, a double click opens, and the footer and the
tabs can be clicked. To give an action another key, name it in the [config](config.md).
"""

PLACES = {
    "Everywhere": ("app", "page", "widgets"),
    "Sessions": ("sessions",),
    "Search": ("search",),
    "Session": ("session",),
    "On a message, in Session or in the diff": ("deciding",),
    "Review": ("review",),
    "Rewriting with Claude": ("rewrite",),
    "History": ("history",),
    "Weight": ("weight",),
    "Chat": ("chat",),
    "In a dialog": ("dialogs",),
}


def table(titles, rows):
    lines = [titles, ["---"] * len(titles), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def commands(context=None):
    """Each command that users see, as its context."""
    context = context or click.Context(ninefold, info_name="ninefold")
    for name in context.command.list_commands(context):
        child = click.Context(context.command.get_command(context, name), context, name)
        if isinstance(child.command, click.Group):
            yield from commands(child)
        elif not child.command.hidden:
            yield child


def command_reference():
    parts = [COMMANDS_HEAD]
    for context in commands():
        command = context.command
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)[1:]])
        records = [param.get_help_record(context) for param in command.params if isinstance(param, click.Option)]
        options = [(f"`{names}`", text.partition("  [")[0]) for names, text in filter(None, records)]
        parts.append(f"## `{usage}`\n\n{inspect.cleandoc(command.help).replace(chr(8) + chr(10), '')}\n")
        parts += [table(("Option", "Does"), options)] * bool(options)
    return "\n".join(parts)


def key_name(key):
    *held, last = key.strip().split("+")
    named = format_key(last) if "_" in last or last == "slash" else last.capitalize() if last[1:] else last
    return "`" + "+".join([*map(str.capitalize, held), named.upper() if held and not named[1:] else named]) + "`"


def key_reference():
    found, parts = bindings_by_place(), [KEYS_HEAD]
    for title, places in PLACES.items():
        bindings = [binding for place in places for binding in found.pop(place, ())]
        bindings.sort(key=lambda binding: (not binding.show, binding.key.startswith(("enter", "escape"))))
        rows = [(" ".join(map(key_name, b.key.split(","))), b.tooltip, f"`{b.id}`") for b in bindings]
        parts += [f"## {title}\n\n" + table(("Key", "Does", "Action"), dict.fromkeys(rows))] * bool(rows)
    assert not found, f"PLACES has no title for {list(found)}"
    return "\n".join(parts)


REFERENCES = {"commands.md": command_reference, "keys.md": key_reference}

if __name__ == "__main__":
    for name, write in REFERENCES.items():
        (DOCS / name).write_text(write(), encoding="utf-8")

"""The command line. Each module in commands/ is the command of that name, and loads only when it is used."""

import pkgutil
from importlib import import_module
from typing import Any

import click

from ninefold.errors import NinefoldError
from tui.cli import commands
from tui.cli.output import tell


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        names_session = not args or not (args[0].startswith("-") or args[0] in self.list_commands(ctx))
        return super().parse_args(ctx, ["open", *args] if names_session and not ctx.resilient_parsing else args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly when a pipe's reader has had enough.
        except NinefoldError as error:
            problem = str(error)
        except OSError as error:
            problem = (
                f"{error.filename or 'A file'} cannot be used: {error.strerror}. Check its permissions and free space."
            )
        tell(f"ninefold: {' '.join(problem.splitlines())}")
        ctx.exit(1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ninefold", message="ninefold %(version)s")
def ninefold() -> None:
    """Preview, edit and undo the compaction of a Claude Code or Codex session.

    With no command, or with a SESSION alone, it opens the app. SESSION is a file path, an id or a unique prefix of
    one, or `last`.
    """


def main() -> None:
    ninefold(prog_name="ninefold")

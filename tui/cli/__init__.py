"""The command line. Each module in commands/ is the command of that name, and loads only when it is used."""

import atexit
import gc
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from ninefold.errors import NinefoldError
from tui.cli import commands
from tui.cli.output import tell
from tui.display import printable


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(path.stem for path in Path(commands.__file__).parent.glob("[a-z]*.py"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        names_session = not args or _names_session(args[0], self.list_commands(ctx))
        return super().parse_args(ctx, ["open", *args] if names_session and not ctx.resilient_parsing else args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (BrokenPipeError, click.exceptions.Exit, click.Abort, EOFError):
            raise  # Click ends these quietly, such as when a pipe's reader has had enough.
        except KeyboardInterrupt:
            tell("ninefold: Stopped.")
            raise click.exceptions.Exit(130) from None
        except click.UsageError as error:  # It can quote a file's name.
            raise click.UsageError(printable(error.format_message()), error.ctx) from None
        except click.ClickException as error:
            problem = error.format_message()
        except NinefoldError as error:
            problem = str(error)
        except OSError as error:
            problem = (
                f"{error.filename or 'A file'} cannot be used: {error.strerror}. Check its permissions and free space."
            )
        except MemoryError:
            problem = "There is not enough memory for this session. Close other programs, or raise the limit."
        except Exception as error:
            problem = _crash(error)
        tell(f"ninefold: {' '.join(problem.splitlines())}")
        raise click.exceptions.Exit(1)


def _names_session(word: str, names: list[str]) -> bool:
    """Anything but an option, a command or a misspelt one."""
    if word.startswith("-") or word in names:
        return False
    from difflib import get_close_matches

    return word == "last" or not word.isalpha() or Path(word).exists() or not get_close_matches(word, names, 1, 0.7)


def _crash(error: Exception) -> str:
    """Where it happened, but not its message, which can quote a conversation or a key."""
    from traceback import extract_tb

    frames = [frame for frame in extract_tb(error.__traceback__) if not frame.filename.startswith("<")][:-7:-1]
    places = " < ".join(f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno}" for frame in frames)
    return f"An unexpected {type(error).__name__} at {places}. Please report this line; it holds no conversation text."


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ninefold", message="ninefold %(version)s")
def ninefold() -> None:
    """Preview, edit and undo the compaction of a Claude Code or Codex session.

    With no command, or with a SESSION alone, it opens the app. SESSION is a file path, an id or a unique prefix of
    one, or `last`.
    """


def main() -> None:
    gc.set_threshold(50_000, 20, 100)  # Imports and sessions make many objects and almost no garbage.
    atexit.register(gc.freeze)  # Nor is any worth looking for on the way out.
    ninefold(prog_name="ninefold")

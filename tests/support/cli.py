"""Runs the command line: in this process for speed, or in its own where the process itself matters."""

import json
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from tests.support.claude_session import ClaudeSession
from tui.cli import ninefold

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "tui"]


def invoke(*arguments, input=None):
    return CliRunner().invoke(ninefold, list(map(str, arguments)), input=input, catch_exceptions=False)


def run(*arguments, input=None):
    """The JSON that a command prints when it succeeds."""
    result = invoke(*arguments, "--json", input=input)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def refusal(*arguments, input=None):
    """The one line with which a command fails."""
    result = invoke(*arguments, input=input)
    assert (result.exit_code, result.stdout) == (1, ""), result.output
    (line,) = result.stderr.splitlines()
    return line


def spawn(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], cwd=ROOT, **pipes | options)


def edit(draft, section, text):
    return run("edit", draft["draft"], "--section", section, "--file", "-", input=text)


def context(session):
    """What the model would be sent, as Messages API messages."""
    return run("export", session)["messages"]


def sent(session):
    return json.dumps(context(session), ensure_ascii=False)


def number_of(session, text):
    """The number of the first message that holds `text`."""
    numbers = range(1, run("show", session)["rows"] + 1)
    return next(number for number in numbers if text in run("show", session, "--message", number)["text"])


def go_on(home, outcome):
    """The agent, resumed in the session that an accept, a rollback or a redo led to."""
    return ClaudeSession(home, path=outcome["path"])

"""The config, and what a shell expects of a command."""

import os
import subprocess
from importlib.metadata import version

import pytest

from storage.config import config_file
from tests.support.claude_session import shop_session
from tests.support.cli import COMMAND, invoke, refusal, run, spawn


def configure(data):
    config_file().parent.mkdir(parents=True, exist_ok=True)
    config_file().write_bytes(data)


@pytest.mark.parametrize("data", [b"window = 50_000\n", b"\xef\xbb\xbf\r\n# f\xc3\xbcr mich\r\nwindow = 50000\r\n\r\n"])
def test_the_config_reads_as_editors_save_it_and_an_option_wins(home, data):
    configure(data)
    path = shop_session(home).path
    assert run("show", path)["window"] == 50_000
    assert run("show", path, "--window", 70_000)["window"] == 70_000


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"windw = 5", "windw"),
        (b'budget = "big"', "budget"),
        (b"\n\ntheme = dark\n", "line 3"),
        ("a=1".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_config_names_the_cause(data, cause):
    configure(data)
    assert cause in refusal("list") and str(config_file()) in refusal("list")


def test_version():
    assert invoke("--version").stdout == f"ninefold {version('ninefold')}\n"


@pytest.mark.parametrize(("typed", "offered"), [("rollb", "rollback"), ("compact last --with of", "offline")])
def test_completion(typed, offered):
    asking = {"_NINEFOLD_COMPLETE": "bash_complete", "COMP_WORDS": f"ninefold {typed}"}
    asking["COMP_CWORD"] = str(len(typed.split()))
    assert subprocess.check_output(COMMAND, env=os.environ | asking, text=True).split() == [f"plain,{offered}"]


def test_the_app_refuses_a_pipe():
    done = subprocess.run(COMMAND, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert (done.returncode, done.stdout) == (1, "") and "needs a terminal" in done.stderr


def test_a_reader_that_has_had_enough_is_no_error(home):
    session = shop_session(home).run("cat log", "A line of the log\n" * 20_000)
    with spawn("export", session.path, "--format", "markdown") as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""

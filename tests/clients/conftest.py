"""Each test in this folder runs in a pytest of its own, in a network namespace that has only loopback."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.claude_client import ClaudeClient
from tests.support.messages_server import MessagesServer
from tests.support.network import is_isolated, isolating_prefix

CLIENTS = {"claude_binary": "NINEFOLD_TEST_CLAUDE", "codex_binary": "NINEFOLD_TEST_CODEX"}
REPORTS = "NINEFOLD_TEST_REPORTS"  # The file through which the inner pytest reports to the outer one.


@pytest.fixture
def claude_binary():
    return Path(os.environ[CLIENTS["claude_binary"]])


@pytest.fixture
def codex_binary():
    return Path(os.environ[CLIENTS["codex_binary"]])


@pytest.fixture
def claude(claude_binary, home):
    """The client, with `claude.server` as its Messages API."""
    with MessagesServer() as server:
        client = ClaudeClient(claude_binary, home, server.url)
        client.server = server
        yield client


def reason_to_skip(item):
    for fixture, variable in CLIENTS.items():
        if fixture in item.fixturenames and not Path(os.environ.get(variable, "")).is_file():
            return f"{variable} does not give the path of the client"
    if not (is_isolated() or isolating_prefix()):
        return "no network namespace can be made here: that takes Linux with `unshare` and `ip`"
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if reason := reason_to_skip(item):
        pytest.skip(reason)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item):
    if not item.path.is_relative_to(Path(__file__).parent) or reason_to_skip(item) or is_isolated():
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for report in run_isolated(item):
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def run_isolated(item):
    config = item.config
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as file:
        clients = {name: str(Path(os.environ[name]).absolute()) for name in CLIENTS.values() if name in os.environ}
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        options = ["-p", "no:cacheprovider", f"--tb={config.option.tbstyle}"]
        done = subprocess.run(
            [*isolating_prefix(), sys.executable, "-m", "pytest", *options, item.nodeid],
            cwd=config.rootpath,
            env=environment | clients | {REPORTS: file.name},
            capture_output=True,
            text=True,
        )
        reports = [config.hook.pytest_report_from_serializable(config=config, data=json.loads(line)) for line in file]
    for report in reports:
        if isinstance(report.longrepr, list):  # The place and reason of a skip, which JSON made a list.
            report.longrepr = tuple(report.longrepr)
    if reports and reports[-1].when == "teardown":
        return reports
    return [pytest.TestReport(item.nodeid, item.location, {}, "failed", done.stdout + done.stderr, "call")]


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = yield
    if REPORTS in os.environ:
        data = item.config.hook.pytest_report_to_serializable(config=item.config, report=report)
        with Path(os.environ[REPORTS]).open("a", encoding="utf-8") as file:
            print(json.dumps(data), file=file)
    return report

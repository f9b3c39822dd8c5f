"""Imports run one way, slow libraries load only when they are needed, and offline means offline."""

import ast
import json
import subprocess
import sys

import pytest

from tests.support.claude_session import shop_session
from tests.support.cli import ROOT

OFFLINE_COMMANDS = """
import json, sys
from tests.support.cli import invoke

sockets = []
sys.addaudithook(lambda event, _: sockets.append(event) if event.startswith("socket.") else None)
for line in sys.argv[2:]:
    result = invoke(*(word.replace("SESSION", sys.argv[1]) for word in line.split()), input="Ship it.")
    assert result.exit_code == 0, (line, result.output)
print(json.dumps({"sockets": sockets, "modules": list(sys.modules)}))
"""
EVERY_MODULE = """
import importlib, json, pkgutil, sys

for name in ("ninefold", "storage"):
    for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
        importlib.import_module(module.name)
print(json.dumps(list(sys.modules)))
"""


def python(script, *arguments):
    done = subprocess.run([sys.executable, "-c", script, *arguments], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("ninefold", {"storage", "tui", "tests", "textual", "sqlite3", "sqlite_utils"}),
        ("storage", {"tui", "tests", "textual"}),
        ("tui", {"tests"}),
    ],
)
def test_imports_run_one_way(package, forbidden):
    paths = list((ROOT / package).rglob("*.py"))
    assert paths
    assert [(path, name) for path in paths for name in imported_by(path) if name in forbidden] == []


def test_neither_lower_package_loads_textual():
    modules = python(EVERY_MODULE)
    assert "storage.actions.accept" in modules
    assert {"textual", "tui"}.isdisjoint(modules)


def test_offline_commands_load_neither_textual_nor_anthropic_and_open_no_socket(home, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a key alone asks for no model")
    lines = ["--help", "show SESSION", "pin SESSION 1", "drop SESSION 3", "trim SESSION", "compact SESSION"]
    lines += ["edit last --section 1 --file -", "diff last", "accept last", "rollback SESSION", "redo SESSION"]
    lines += ["repair SESSION", "log SESSION", "audit SESSION", "export SESSION"]
    seen = python(OFFLINE_COMMANDS, str(shop_session(home).path), *lines)
    assert {"textual", "anthropic"}.isdisjoint(seen["modules"])
    assert seen["sockets"] == []

import os

import pytest

from storage.workspace import open_workspace


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test may see this machine's agent folders or keys."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "CLAUDE", "CODEX_", "XDG_", "NINEFOLD_HOME")) or name in (
            "NO_COLOR",
            "VISUAL",
        ):
            monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    return folder


@pytest.fixture
def workspace(home):
    opened = open_workspace()
    yield opened
    opened.store.close()

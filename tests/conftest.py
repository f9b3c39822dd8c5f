import os

import pytest

from storage.workspace import open_workspace

CLEARED = ("ANTHROPIC_", "CLAUDE", "CODEX_", "OPENAI_", "XDG_", "NINEFOLD_HOME", "NO_COLOR", "VISUAL", "EDITOR")
pytest.register_assert_rewrite("tests.support")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test may see this machine's agent folders or keys."""
    for name in list(os.environ):
        if name.startswith(CLEARED):
            monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    for name in ("HOME", "USERPROFILE", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(folder))
    return folder


@pytest.fixture
def workspace(home):
    opened = open_workspace()
    yield opened
    opened.store.close()

"""Sets ninefold up in .venv, then runs it. It needs only Python 3.11 or later.

python3 run.py [ARGS]        the app, or any ninefold command
python3 run.py test [ARGS]   the tests; ARGS go to pytest
python3 run.py screenshots   makes screenshots/ again
python3 run.py references    makes docs/commands.md and docs/keys.md again
python3 run.py setup         only sets up, with the development tools
"""

import os
import signal
import subprocess
import sys
import venv
from hashlib import sha256
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TASKS = {"test": "pytest", "screenshots": "tests.docs.screenshots", "references": "tests.docs.references"}


def set_up(extras: str) -> None:
    """Install again only when pyproject.toml has changed or the checkout has moved."""
    wanted = sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = VENV / "installed"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() in (wanted + extras, wanted + "[dev]"):
        return
    print(f"Setting up {VENV} ...", file=sys.stderr)
    try:
        venv.create(VENV, clear=not PYTHON.exists(), symlinks=os.name != "nt", with_pip=True)
        install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", f".{extras}"]
        subprocess.run([PYTHON, *install], cwd=ROOT, stdout=sys.stderr, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Setting up failed: {error} On Debian and Ubuntu, it needs the python3-venv package.")
    stamp.write_text(wanted + extras)


def main(arguments: list) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("ninefold needs Python 3.11 or later.")
    task = arguments[0] if arguments else ""
    set_up("[dev]" if task in (*TASKS, "setup") else "")
    if task == "setup":
        return 0
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is for the child.
    if arguments == ["test"]:
        arguments += ["--numprocesses", "auto", "--maxprocesses", "4"]
    if task in TASKS:
        return subprocess.call([PYTHON, "-m", TASKS[task], *arguments[1:]], cwd=ROOT)
    # -P keeps a folder called tui or storage in the user's own project from being imported.
    return subprocess.call([PYTHON, "-P", "-m", "tui", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

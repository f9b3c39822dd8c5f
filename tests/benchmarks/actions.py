"""CPU seconds of the commands that act on a line, at two sizes and after ten compactions.

python -m tests.benchmarks.actions [FOLDER]

FOLDER holds real sessions; without it they are generated. Unix only.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks import inputs
from tests.support.claude_session import ClaudeSession
from tests.support.cli import COMMAND, ROOT
from tests.support.codex_session import CodexSession


def timed(home, *arguments):
    """What the command prints, and what it cost."""
    command = [*COMMAND, *map(str, arguments), "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, cwd=ROOT, env={"HOME": str(home)}, **pipes)
    printed = json.loads(process.stdout.read())
    usage = os.wait4(process.pid, 0)[2]
    return printed, f"{usage.ru_utime + usage.ru_stime:.2f} s"


def add_turn(home, path):
    if not Path(path).name.startswith("rollout-"):
        ClaudeSession(home, path=path).turn("Go on with the next part.")
        return
    agent = CodexSession()
    agent.records = []
    agent.first = json.loads(Path(path).read_bytes().splitlines()[-1]).get("ordinal", -1) + 1
    agent.paginated = agent.first > 0
    with Path(path).open("ab") as file:
        file.write(agent.turn("Go on with the next part.").data)


def column(home, path, compactions=0):
    for _ in range(compactions):
        path = timed(home, "compact", path, "--accept")[0]["path"]
        add_turn(home, path)
    costs = {name: timed(home, name, path)[1] for name in ("log", "export", "audit", "trim", "compact")}
    _, costs["accept"] = timed(home, "accept", "last")
    _, costs["rollback"] = timed(home, "rollback", path)
    redone, costs["redo"] = timed(home, "redo", path)
    add_turn(home, redone["path"])
    _, costs["rollback, carrying a turn"] = timed(home, "rollback", path, "--force")
    shutil.rmtree(home)
    return costs


def main(folder=None):
    sessions, columns = inputs.sessions_in(folder and Path(folder)), {}
    with TemporaryDirectory() as scratch:
        home = Path(scratch).resolve() / "home"
        for size, compactions in ((4, 0), (40, 0), (4, 10)):
            path = inputs.long_session(home, sessions, size * 10**6)
            name = f"{path.stat().st_size / 10**6:.0f} MB{', ten accepts' * bool(compactions)}"
            columns[name] = column(home, path, compactions)
        rollouts = [data for data in sessions if b'"session_meta"' in data[:200]]
        for compactions in (0, 10) if rollouts else ():
            inputs.fill_home(home, [data := max(rollouts, key=len)], count=1)
            name = f"Codex, {len(data) / 10**6:.0f} MB{', ten accepts' * bool(compactions)}"
            columns[name] = column(home, next(home.rglob("rollout-*")), compactions)
    print("| Command |", " | ".join(columns), "|\n|---" + "|---:" * len(columns) + "|")
    for name in next(iter(columns.values())):
        print(f"| {name} |", " | ".join(costs[name] for costs in columns.values()), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])

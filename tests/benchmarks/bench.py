"""Times ninefold and its peers alike: a scratch home, no network, and the median of a few runs."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import astuple, dataclass
from hashlib import sha256
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile

from tests.benchmarks.terminal import Terminal, peak_megabytes

NINEFOLD = str(Path(sys.executable).with_name("ninefold"))
# Some peers install hooks, update themselves or report usage unless they are told not to.
QUIET = {"DO_NOT_TRACK": "1", "AGENTSVIEW_TELEMETRY_ENABLED": "0", "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1"}
QUIET |= {f"COZEMPIC_NO_{name}": "1" for name in ("AUTO_INIT", "GLOBAL_INIT", "AUTO_UPDATE", "TELEMETRY")}
QUIET |= {"AGENTSVIEW_NO_DAEMON": "1", "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
AGENTS = (".claude", ".codex")
NO_NETWORK = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]


@dataclass
class Figure:
    seconds: float
    megabytes: float = 0  # The peak of the largest process.

    def __str__(self):
        return f"{self.seconds:.2f} s" + f", {self.megabytes:.0f} MB" * bool(self.megabytes)


def peak_together(pid, finished):
    """Megabytes: each process's own peak, added up over this one and its children, until `finished()`."""
    peaks = {}
    while not finished():
        with suppress(OSError, TypeError):  # One has just ended.
            children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
            for each in (pid, *children.split()):
                peaks[each] = peak_megabytes(each)
        time.sleep(0.05)
    return sum(peaks.values())


@dataclass
class Bench:
    home: Path
    peers: Path | None
    runs: int

    def peer(self, name, *arguments):
        path = self.peers and self.peers / name
        return [str(path), *map(str, arguments)] if path and path.exists() else None

    def empty_stores(self):
        for entry in self.home.glob(".*"):
            if entry.is_dir() and entry.name not in AGENTS:
                shutil.rmtree(entry)

    def terminal(self, *command):
        return Terminal([*NO_NETWORK, *map(str, command)], {**QUIET, "HOME": str(self.home)})

    def start(self, *command, **streams):
        env = {**QUIET, "HOME": str(self.home)}
        return subprocess.Popen(
            [*NO_NETWORK, *map(str, command)], env=env, cwd=self.home, stdin=subprocess.DEVNULL, **streams
        )

    def once(self, *command):
        """The figure for one whole process, and what it printed."""
        with TemporaryFile() as output, TemporaryFile() as errors:
            # A child's peak memory starts from its parent's, so a small process stands between.
            started = time.perf_counter()
            code = self.start("/usr/bin/time", "-f", "%M", *command, stdout=output, stderr=errors).wait()
            seconds = time.perf_counter() - started
            output.seek(0), errors.seek(0)
            if code:
                raise RuntimeError(f"{command} failed: {errors.read()[-500:]}")
            return Figure(seconds, int(errors.read().split()[-1]) / 1024), output.read()

    @property
    def store_bytes(self):
        return sum(path.stat().st_size for path in self.home.glob(".local/**/ninefold.db*"))

    def agents_files(self):
        paths = [path for name in AGENTS for path in (self.home / name).rglob("*") if path.is_file()]
        return {path: sha256(path.read_bytes()).digest() for path in paths}

    def ninefold(self, *arguments):
        figure, output = self.once(NINEFOLD, *arguments, "--json")
        return figure, json.loads(output)

    def process(self, command):
        """A trial: a function that makes one run. None for a peer that is not installed."""
        return command and (lambda: self.once(*command)[0])

    def first_screen(self, command, pattern):
        def trial():
            with self.terminal(*command) as terminal:
                return Figure(terminal.wait_for(pattern), peak_megabytes(terminal.pid))

        return command and trial

    def medians(self, *trials, fresh=False, most=None):
        """The trials take turns, so that a slow spell of the machine falls on all of them."""
        figures = {trial: [] for trial in trials if trial}
        for _ in range(min(self.runs, most or self.runs)):
            for trial, runs in figures.items():
                if fresh:
                    self.empty_stores()
                os.sync()  # No run waits for the disk to take what the one before wrote.
                runs.append(trial())
        return [trial and Figure(*map(median, zip(*map(astuple, figures[trial]), strict=True))) for trial in trials]

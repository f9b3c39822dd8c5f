"""Times ninefold beside its peers, in one run, and prints Markdown tables. Linux only; needs GNU time.

    python -m tests.benchmarks.speed [--sessions FOLDER] [--peers BIN] [--runs N] [PART ...]

BIN is the bin folder of a virtual environment with the peers in it; a peer that is not there is left out.
"""

import argparse
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from tests.benchmarks import inputs
from tests.benchmarks.bench import NINEFOLD, Bench, Figure
from tests.support.claude_session import ClaudeSession

MB = 10**6
SESSION_SHOWN = r"(?s)[\d,]+ / ~?[\d,]+ · \d+%.*▌ +\d+ "
LIST_SHOWN = r"▌.*\S{3} .*(ago|now)"
BARE_APP = "from textual.app import App\nfrom textual.widgets import Static\n"
BARE_APP += "class Bare(App):\n    def compose(self): yield Static('ready')\nBare().run()"
UP, DOWN = "\x1b[A", "\x1b[B"


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))


def versus(work, ours, name, theirs):
    row(work, ours, name, theirs or "not installed", f"{theirs.seconds / ours.seconds:.2f}×" if theirs else "")


def opening(bench, sessions):
    table("Work", "ninefold", "Against", "Its figure", "Its time ÷ ours")
    for size in (103, 12):
        path = inputs.long_session(bench.home, sessions, size * MB)
        ours = bench.first_screen([NINEFOLD, path], SESSION_SHOWN, fresh=True)
        versus(f"First screen, {size} MB", ours, "`ccv`", bench.first_screen(bench.peer("ccv", path), r"msgs: [1-9]"))
        theirs = bench.process(bench.peer("cozempic", "diagnose", path))
        versus(f"`show`, {size} MB", bench.process([NINEFOLD, "show", path], True), "`cozempic diagnose`", theirs)
    for tokens in (167_000, 1_000_000):
        path = inputs.full_context(bench.home, sessions, tokens)
        row(f"`compact`, {tokens:,} tokens", bench.process([NINEFOLD, "compact", path], fresh=True), "", "", "")


def library(bench, sessions):
    inputs.fill_home(bench.home, sessions, size=1000 * MB)
    table("Work, 1 GB", "ninefold", "Against", "Its figure", "Its time ÷ ours")
    resume, shown = bench.peer("fr"), r"[1-9]\d* shown"
    versus(
        "First list, empty store",
        bench.first_screen([NINEFOLD], LIST_SHOWN, True),
        "`fr`",
        bench.first_screen(resume, shown, True),
    )
    sync, peer_sync = [NINEFOLD, "sync"], bench.peer("agentsview", "sync")
    ours = bench.process(sync, fresh=True, runs=1)
    stored = sum(path.stat().st_size for path in bench.home.rglob("ninefold.db*"))
    versus(f"`sync`, into {stored / MB:.0f} MB", ours, "`agentsview sync`", bench.process(peer_sync, runs=1))
    versus("`sync`, nothing new", bench.process(sync), "`agentsview sync`", bench.process(peer_sync))
    ours = bench.first_screen([NINEFOLD], LIST_SHOWN)
    versus(
        "First list, filled store",
        ours,
        "a bare Textual app",
        bench.first_screen([sys.executable, "-c", BARE_APP], "ready"),
    )
    bench.process(bench.peer("fr", "--list"), runs=1)
    versus("The same", ours, "`fr`, indexed", bench.first_screen(resume, shown))
    ours = bench.process([NINEFOLD, "search", "timeout"])
    name = "`search-claude-history --tools`"
    versus("`search`", ours, name, bench.process(bench.peer("search-claude-history", "--tools", "timeout")))
    versus("The same", ours, "`fr --list`, prose only", bench.process(bench.peer("fr", "--list", "timeout")))


def keys(bench, sessions):
    def cursor(text):
        return re.findall(r"▌[^│]*", text)

    def typed(text):
        return text.count("z")

    def timed(work, terminal, presses, watched):
        terminal.rest(1)
        times = terminal.key_times(presses, watched)
        still = "" if syncing is None or syncing.poll() is None else " (the sync ended first)"
        row(work + during + still, f"{median(times) * 1000:.0f} ms", f"{quantiles(times, n=20)[-1] * 1000:.0f} ms")

    many, full = inputs.many_messages(bench.home, 100_000), inputs.full_context(bench.home, sessions, 167_000)
    inputs.fill_home(bench.home, sessions, size=1000 * MB)
    table("Key to repaint", "Median", "95th percentile")
    for during in (", during a sync", ""):
        for work, path in (("Scrolling 100,000 messages", many), ("diff", full), ("section", full), ("search", None)):
            if during:
                bench.empty_stores()
            with bench.terminal(NINEFOLD, *[path] * bool(path)) as terminal:
                terminal.wait_for("you ~" if path else LIST_SHOWN)
                if path == full:
                    terminal.send("c")
                    terminal.wait_for("summary · user")
                quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
                syncing = bench.start(NINEFOLD, "sync", **quiet) if during and path else None
                if work == "diff":
                    timed("Moving in the diff", terminal, [DOWN] * 60, cursor)
                elif path == many:
                    timed(work, terminal, [UP] * 60, cursor)
                else:
                    terminal.send("e" if path else "/")
                    timed(f"Typing in a {work}", terminal, ["z", "z", "\x7f"] * 20, typed)
            if syncing:
                syncing.wait()
        bench.once(NINEFOLD, "sync")


def scaling(bench, sessions):
    """Each feature at a usual size and at ten and a hundred times that."""
    sizes = (10, 100, 1000)
    figures = {}
    for size in sizes:
        bench.empty_stores()
        path = inputs.long_session(bench.home, sessions, size * MB)

        def run(name, *arguments):
            figure, printed = bench.ninefold(name, *arguments)
            figures.setdefault(f"`{name}`", []).append(figure)
            return printed

        for name in ("show", "audit", "export", "trim"):
            run(name, path)
        run("accept", run("compact", path)["draft"])
        run("rollback", path)
        with bench.terminal(NINEFOLD, path) as terminal:
            figures.setdefault("First screen", []).append(Figure(terminal.wait_for(SESSION_SHOWN)))
            terminal.wait_for("you ~")
            terminal.rest(size / 100)
            with path.open("rb") as file:
                file.seek(-MB, 2)
                leaf = re.findall(rb'"uuid":"([0-9a-f-]{36})"', file.read())[-1].decode()
            more = ClaudeSession(bench.home, path=bench.home / f"more-{size}.jsonl")
            more.path, more.leaf, started = path, leaf, time.perf_counter()
            more.turn("Is this seen?", "A late reply")
            seen = terminal.until(lambda text: "A late reply" in text)
            figures.setdefault("Following a new turn", []).append(Figure(seen - started))
        bench.once(NINEFOLD, "sync")
        path.unlink()
        run("restore", path)
        path.unlink()
    table("Work, by size of session", *(f"{size:,} MB" for size in sizes))
    for work, cells in figures.items():
        row(work, *cells)


def extremes(bench, sessions):
    table("Work", "Usual", "Ten times that")
    paths = [inputs.one_message(bench.home, size * MB) for size in (10, 100)]
    row("Opening a 10 MB message", *(bench.first_screen([NINEFOLD, path], "worker-3 finished") for path in paths))
    small = [inputs.generated(25_000, seed, compact=False) for seed in range(50)]
    columns = []
    for count in (1_000, 10_000):
        inputs.fill_home(bench.home, small, count=count)
        first = bench.first_screen([NINEFOLD], LIST_SHOWN, fresh=True)
        synced = bench.process([NINEFOLD, "sync"], fresh=True, runs=1)
        rest = [bench.process([NINEFOLD, *command]) for command in (["list"], ["search", "cached"])]
        columns.append([first, synced, bench.first_screen([NINEFOLD], LIST_SHOWN), *rest])
    for work, *cells in zip(
        ("First list, empty store", "`sync`", "First list, filled store", "`list`", "`search`"), *columns, strict=True
    ):
        row(f"{work}, 1,000 sessions", *cells)


PARTS = {part.__name__: part for part in (opening, library, keys, scaling, extremes)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--sessions", type=Path, help="a folder of session files; by default they are generated")
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    sessions = inputs.sessions_in(arguments.sessions)
    for name in arguments.parts or PARTS:
        with TemporaryDirectory() as home:
            PARTS[name](Bench(Path(home), arguments.peers, arguments.runs), sessions)


if __name__ == "__main__":
    main()

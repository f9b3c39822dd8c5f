"""Times ninefold beside its peers, in one run, and prints Markdown tables. Linux only; needs GNU time.

    python -m tests.benchmarks.speed [--sessions FOLDER] [--peers BIN] [--runs N] [PART ...]

BIN is the bin folder of a virtual environment with the peers in it; a peer that is not there is left out.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from tests.benchmarks import inputs
from tests.benchmarks.bench import AGENTS, NINEFOLD, Bench, Figure, peak_together
from tests.support.claude_session import ClaudeSession

MB = 10**6
SESSION_SHOWN = r"(?s)[\d,]+ / ~?[\d,]+ · \d+%.*▌ +\d+ "
COUNTED = "replies ~"
LIST_SHOWN = r"▌\S.* (claude|codex) "
BARE_APP = "from textual.app import App\nfrom textual.widgets import Static\n"
BARE_APP += "class Bare(App):\n    def compose(self): yield Static('ready')\nBare().run()"
QUERIES = [key for word in ("timeout", "error", "src/main", "the", "checkpoint") for key in word + "\x7f" * len(word)]
UP, DOWN = "\x1b[A", "\x1b[B"


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))


def versus(bench, work, ours, peers, **options):
    """`peers` has each one's trial by its name."""
    our, *figures = bench.medians(ours, *peers.values(), **options)
    for name, their in zip(peers, figures, strict=True):
        row(work, our, name, their or "not installed", f"{their.seconds / our.seconds:.2f}×" if their else "")


def aged(path, seconds, trial):
    os.utime(path, (time.time() - seconds,) * 2)
    return trial()


def opening(bench, sessions):
    table("Work", "ninefold", "Against", "Its figure", "Its time ÷ ours")
    for size in (103, 12):
        path = inputs.long_session(bench.home, sessions, size * MB)
        peers = {"`ccv`": bench.first_screen(bench.peer("ccv", path), r"msgs: [1-9]")}
        versus(
            bench, f"First screen, {size} MB", bench.first_screen([NINEFOLD, path], SESSION_SHOWN), peers, fresh=True
        )
        diagnose = bench.process(bench.peer("cozempic", "diagnose", path))
        for when, age in (("an hour old", 3600), ("just written", 0)):  # The peer does less for a file in use.
            peers = {"`cozempic diagnose`": diagnose and partial(aged, path, age, diagnose)}
            versus(bench, f"`show`, {size} MB, {when}", bench.process([NINEFOLD, "show", path]), peers, fresh=True)
    for tokens in (167_000, 1_000_000):
        compact = bench.process([NINEFOLD, "compact", inputs.full_context(bench.home, sessions, tokens)])
        row(f"`compact`, {tokens:,} tokens", *bench.medians(compact, fresh=True), "", "", "")


def library(bench, sessions):
    inputs.fill_home(bench.home, sessions, size=1000 * MB)
    table("Work, 1 GB", "ninefold", "Against", "Its figure", "Its time ÷ ours")
    listing, resume = (
        bench.first_screen([NINEFOLD], LIST_SHOWN),
        bench.first_screen(bench.peer("fr"), r"[1-9]\d* shown"),
    )
    versus(bench, "First list, empty store", listing, {"`fr`": resume}, fresh=True)
    sync, peer_sync = bench.process([NINEFOLD, "sync"]), bench.process(bench.peer("agentsview", "sync"))
    versus(bench, "`sync`", sync, {"`agentsview sync`": peer_sync}, fresh=True, most=3)
    prose = bench.process(bench.peer("fr", "--list", "timeout"))
    bench.medians(sync, peer_sync, prose, most=1)  # Fills every store.
    versus(bench, "`sync`, nothing new", sync, {"`agentsview sync`": peer_sync})
    bare = bench.first_screen([sys.executable, "-c", BARE_APP], "ready")
    versus(bench, "First list, filled store", listing, {"a bare Textual app": bare, "`fr`, indexed": resume})
    scan = bench.process(bench.peer("search-claude-history", "--tools", "timeout"))
    peers = {"`search-claude-history --tools`": scan, "`fr --list`, prose only": prose}
    versus(bench, "`search`", bench.process([NINEFOLD, "search", "timeout"]), peers)


def keeping(bench, sessions):
    """Sizes, memory and restoring, for the sessions as they are and repeated up to 1 GB."""
    table("Sessions", "Store", "Memory of `sync`", "Of the app while it stores", "`restore --all`", "Files identical")
    for amount in ({"count": len(sessions)}, {"size": 1000 * MB}):
        size = inputs.fill_home(bench.home, sessions, **amount)
        bench.empty_stores()
        with bench.terminal(NINEFOLD) as terminal:
            terminal.wait_for("Storing")
            app = peak_together(terminal.pid, lambda: terminal.rest(0.1) or "Storing" not in terminal.text)
        bench.empty_stores()
        process = bench.start(NINEFOLD, "sync", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        shell = peak_together(process.pid, lambda: process.poll() is not None)  # noqa: B023
        store, before = f"{bench.store_bytes / MB:.1f} MB, {bench.store_bytes / size:.1%}", bench.agents_files()

        def delete():
            for name in AGENTS:
                shutil.rmtree(bench.home / name, ignore_errors=True)

        delete()
        restoring = bench.once(NINEFOLD, "restore", "--all")[0]
        same = f"{len(before.items() & bench.agents_files().items()):,} of {len(before):,}"
        row(f"{size / MB:,.0f} MB", store, f"{shell:.0f} MB", f"{app:.0f} MB", restoring, same)
        delete()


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
                terminal.wait_for(COUNTED if path else LIST_SHOWN)
                if path == full:
                    terminal.send("c")
                    terminal.wait_for("summary · user")
                quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
                syncing = bench.start(NINEFOLD, "sync", **quiet) if during and path else None
                if work == "diff":
                    timed("Moving in the diff", terminal, [DOWN] * 60, cursor)
                elif path == many:
                    timed(work, terminal, [UP] * 60, cursor)
                elif work == "search":
                    terminal.send("/")
                    terminal.wait_for("Type to search")
                    timed("Typing a search", terminal, QUERIES, lambda text: text.split("\n")[2])
                else:
                    terminal.send("e")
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
            terminal.wait_for(COUNTED)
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
    trials = [bench.first_screen([NINEFOLD, path], "worker-3 finished") for path in paths]
    row("Opening a 10 MB message", *bench.medians(*trials))
    small = [inputs.generated(25_000, seed, compact=False) for seed in range(50)]
    columns = []
    for count in (1_000, 10_000):
        inputs.fill_home(bench.home, small, count=count)
        listing = bench.first_screen([NINEFOLD], LIST_SHOWN)
        sync, *rest = (bench.process([NINEFOLD, *command]) for command in (["sync"], ["list"], ["search", "cached"]))
        unstored = bench.medians(listing, fresh=True) + bench.medians(sync, fresh=True, most=1)
        columns.append(unstored + bench.medians(listing, *rest))
    for work, *cells in zip(
        ("First list, empty store", "`sync`", "First list, filled store", "`list`", "`search`"), *columns, strict=True
    ):
        row(f"{work}, 1,000 sessions", *cells)


PARTS = {part.__name__: part for part in (opening, library, keeping, keys, scaling, extremes)}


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

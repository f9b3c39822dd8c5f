"""Kills the process in the middle of each action. NINEFOLD_TEST_KILLS sets how often in all; the full run is 200."""

import gc
import json
import os
import shutil
import signal
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

from storage.config import data_folder
from tests.support.claude_session import shop_session
from tests.support.cli import context, edit, go_on, run, sent
from tests.support.typist import Typist, linux

KILLS = int(os.environ.get("NINEFOLD_TEST_KILLS", 16))
SHARES = {"accept": 0.25, "withdraw": 0.15, "carry": 0.15, "sync": 0.2, "edit": 0.1, "typing": 0.15}
WRITERS = ("files.py", "settle.py", "sources.py", "operations.py", "work.py", "pages.py", "catalogue.py")
pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]


def in_child(action, lines=-1, seconds=None):
    """Kill it after so many lines of the code that writes, or so many seconds. If it lives, how many lines it ran."""
    gc.collect()  # An open SQLite connection must not cross a fork.
    reader, writer = os.pipe()
    if (pid := os.fork()) == 0:
        count = 0

        def trace(frame, event, _):
            nonlocal count
            count += 1
            if count == lines:
                os.kill(os.getpid(), signal.SIGKILL)
            return trace

        try:
            if seconds is None:
                sys.settrace(lambda frame, *_: trace if frame.f_code.co_filename.endswith(WRITERS) else None)
            else:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)  # It ends the process at once, inside SQLite too.
                signal.setitimer(signal.ITIMER_REAL, seconds)
            action()
            os.write(writer, str(count).encode())
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as answer:
        ran = answer.read()
    killed = os.WIFSIGNALED(os.waitpid(pid, 0)[1])
    return None if killed else int(ran)


def assert_sound_store():
    if (data_folder() / "ninefold.db").exists():
        with closing(sqlite3.connect(data_folder() / "ninefold.db")) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert db.execute("PRAGMA foreign_key_check").fetchall() == []


def kills(name):
    return range(max(1, round(KILLS * SHARES[name])))


def after_each_kill(name, home, shop, action):
    """Yields once for each kill, from the same start, with what must always hold already checked."""
    gc.collect()
    start, random = shutil.copytree(home, home.with_name("start")), Random(9)
    source = shop.path.read_bytes()

    def afresh(**when):
        gc.collect()
        shutil.rmtree(home)
        shutil.copytree(start, home)
        return in_child(action, **when)

    lines, began = afresh(), time.monotonic()
    afresh(seconds=60)
    duration = time.monotonic() - began
    for kill in kills(name):
        while True:  # Until it is killed before it finishes.
            when = {"seconds": random.uniform(1e-4, duration)} if kill % 2 else {"lines": random.randint(1, lines)}
            if afresh(**when) is None:
                break
        seen = {path: path.read_bytes() for path in shop.path.parent.glob("*.jsonl")}
        log = run("log", shop.id)
        assert all(data.endswith(b"}\n") and b'"leafUuid"' in data for path, data in seen.items() if path != shop.path)
        assert all(path.suffix == ".jsonl" for path in shop.path.parent.iterdir())
        assert shop.path.read_bytes() == source
        assert_sound_store()
        yield log, {path.stem for path in shop.path.parent.iterdir()} - {shop.id}


@pytest.fixture
def shop(home):
    return shop_session(home)


def test_accept(home, shop):
    draft = run("compact", shop.id)
    for log, files in after_each_kill("accept", home, shop, lambda: run("accept", draft["draft"])):
        assert files == {event["session"] for event in log}
        (new,) = files or [run("accept", draft["draft"])["session"]]
        assert context(new) == draft["messages"]


def test_rollback_that_withdraws(home, shop):
    accepted = run("compact", shop.id, "--accept")
    written = Path(accepted["path"]).read_bytes()
    for log, files in after_each_kill("withdraw", home, shop, lambda: run("rollback", shop.id)):
        assert files == ({accepted["session"]} if len(log) == 1 else set())
        assert Path((accepted if files else run("redo", shop.id))["path"]).read_bytes() == written


def test_rollback_that_carries(home, shop):
    go_on(home, run("compact", shop.id, "--accept")).turn("A later turn")
    for log, files in after_each_kill("carry", home, shop, lambda: run("rollback", shop.id)):
        assert files == {event["session"] for event in log}
        restored = sent((log[1] if log[1:] else run("rollback", shop.id))["session"])
        assert "LEDGER_1499" in restored
        assert "A later turn" in restored


def test_saving_an_edit(home, shop):
    draft = edit(run("compact", shop.id), 4, "- Saved before.")
    for _ in after_each_kill("edit", home, shop, lambda: edit(draft, 4, "- Saved before.\n- Saved now.")):
        saved = str(run("diff", draft["draft"])["after"])
        assert "Saved before." in saved
        assert ("Saved now." in saved) == ("Saved now." in run("compact", shop.id)["sections"][3]["text"])


def test_sync(home, shop):
    source = shop.path.read_bytes()
    for _ in after_each_kill("sync", home, shop, lambda: run("sync")):
        run("sync")
        assert run("search", "LEDGER_1499")
        shop.path.unlink()
        run("restore", shop.id)
        assert shop.path.read_bytes() == source


@linux
@pytest.mark.parametrize("seed", kills("typing"))
def test_typing(shop, seed, record_property):
    random, times = Random(seed), []
    with Typist(shop.path, "ж") as typist:
        typist.press()
        typist.until(lambda _: typist.saved() == 1)  # With no key to save it.
        end = time.monotonic() + random.uniform(0.1, 2.5 if KILLS >= 200 else 0.5)
        while (now := time.monotonic()) < end:
            times.append(now)
            typist.press()
            typist.pause(random.uniform(0.02, 0.15))
        killed = time.monotonic()
    assert_sound_store()
    saved = typist.saved()
    assert 1 <= saved <= len(times) + 1
    assert json.dumps(run("compact", shop.id)["messages"], ensure_ascii=False).count("ж") == saved
    lost = killed - [*times, killed][saved - 1]
    record_property("seconds_lost", lost)
    assert lost < 1 or KILLS < 200  # The usual run shares its machine, and so is not timed.

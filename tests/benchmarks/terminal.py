"""Runs a program on a pseudo-terminal and times what appears on its screen. Linux only."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import termios
import time
from pathlib import Path

import pyte

ROWS, COLUMNS = 40, 160
UNKNOWN_TO_PYTE = re.compile(rb"\x1b\[[<>=?][0-9;]*(?:u|\$p|m|n)")


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


class Terminal:
    def __init__(self, command, env):
        self._screen = pyte.Screen(COLUMNS, ROWS)
        self._stream = pyte.ByteStream(self._screen)
        self.started = time.perf_counter()
        self.pid, self._terminal = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
            os.execvpe(command[0], command, {**env, "TERM": "xterm-256color"})
        self._screen.write_process_input = self.send

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.killpg(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self._terminal)

    @property
    def text(self):
        return "\n".join(self._screen.display)

    def send(self, keys):
        os.write(self._terminal, keys.encode())

    def until(self, holds, limit=120):
        """The time at which the output arrived that made `holds(text)` true."""
        deadline = time.perf_counter() + limit
        while time.perf_counter() < deadline:
            # Emulating a terminal is slow, so a burst of output is timed first and read afterwards.
            found = None
            for arrived, data in self._burst():
                self._stream.feed(UNKNOWN_TO_PYTE.sub(b"", data))
                found = found or (arrived if holds(self.text) else None)
            if found or holds(self.text):
                return found or time.perf_counter()
        raise TimeoutError(self.text)

    def wait_for(self, pattern):
        """Seconds from the start until `pattern` is on the screen."""
        return self.until(lambda text: re.search(pattern, text)) - self.started

    def rest(self, seconds):
        end = time.perf_counter() + seconds
        self.until(lambda _: time.perf_counter() > end)

    def key_times(self, keys, watched):
        """For each key, the seconds until `watched(text)` changes."""
        times = []
        for key in keys:
            before = watched(self.text)
            sent = time.perf_counter()
            self.send(key)
            times.append(self.until(lambda text, before=before: watched(text) != before, limit=20) - sent)
        return times

    def _burst(self):
        chunks, end = [], time.perf_counter() + 0.3
        while time.perf_counter() < end and select.select([self._terminal], [], [], 0.04)[0]:
            try:
                data = os.read(self._terminal, 1 << 16)
            except OSError:
                raise RuntimeError(f"The program ended:\n{self.text}") from None
            now = time.perf_counter()
            # One frame comes in several reads.
            chunks.append((now, (chunks.pop()[1] if chunks and now - chunks[-1][0] < 0.001 else b"") + data))
        return chunks

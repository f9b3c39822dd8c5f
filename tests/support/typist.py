"""The real app on a pseudo-terminal, with a section of a draft open in its editor."""

import os
import select
import sys
import time

import pytest

from tests.benchmarks.terminal import Terminal
from tests.support.cli import COMMAND, ROOT, run

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs a Linux pseudo-terminal")


class Typist(Terminal):
    """It types one letter, which no key is bound to. Leaving the `with` block kills the app."""

    def __init__(self, session, letter, section=1):
        super().__init__([*COMMAND, str(session)], os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"})
        self.letter, self.section = letter, section

    def __enter__(self):
        try:
            for key, shown in [("", "Now run the tests"), ("c", "Task goal"), ("2", "Lead-in")]:
                self.send(key)
                self.wait_for(shown)
            self.send("j" * (self.section - 1) + "e")
            self.wait_for(r"\^o|ctrl\+o|\$EDITOR")
            self.rest(0.2)
        except BaseException:
            self.__exit__()
            raise
        return self

    def press(self):
        self.send(self.letter)

    def pause(self, seconds):
        """Take the app's output meanwhile, as a terminal would."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if select.select([self._terminal], [], [], left)[0]:
                os.read(self._terminal, 2**16)

    def saved(self):
        """How many of its letters the latest draft holds."""
        return str(run("diff", "last")["after"]).count(self.letter)

"""Work that a screen has running in a thread."""

import time
from dataclasses import dataclass, field


@dataclass(eq=False)
class Job:
    label: str
    group: str
    writes: bool
    started: float = field(default_factory=time.monotonic)

    @property
    def stoppable(self) -> bool:
        """A job that writes always runs to its end, but one in a group need not be waited for."""
        return bool(self.label) and (bool(self.group) or not self.writes)

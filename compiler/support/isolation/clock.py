"""A clock that stands still while a server has paused this process, for limits on time."""

import mmap
from time import monotonic


class PauseCounter:
    """The seconds for which a process has been paused, in memory that it shares with its parent."""

    def __init__(self) -> None:
        self._cell = memoryview(mmap.mmap(-1, 8)).cast("d")

    @property
    def seconds(self) -> float:
        return self._cell[0]

    def add(self, seconds: float) -> None:
        """The parent calls this just before it lets the process go on."""
        self._cell[0] += seconds


_pauses = PauseCounter()


def count_pauses_in(counter: PauseCounter) -> None:
    global _pauses
    _pauses = counter


def paused_seconds() -> float:
    return _pauses.seconds


def now() -> float:
    while True:
        paused, time = paused_seconds(), monotonic()
        if paused == paused_seconds():  # or else a pause came between the two
            return time - paused

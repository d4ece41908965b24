"""The path that a run took, as both engines record it.

A site is a row of the program's own code, by its index in a list that the caller keeps. A step is
one execution of a site. Steps come in segments, and a search skips a segment by its summary.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from compiler.execute.result import RunResult
from compiler.execute.supervisor import Transcript

SEGMENT = 1 << 14


class Tape(NamedTuple):
    """Each step of one segment: its site, and how many calls are under way below it."""

    sites: Sequence[int]
    depths: Sequence[int]


class Summary(NamedTuple):
    counts: dict[int, int]  # how often each site ran, if it did
    shallowest: int
    deepest: int


class Recording(Protocol):
    transcript: Transcript
    length: int  # in steps
    summaries: list[Summary]
    result: RunResult

    def record(self) -> None:
        """Runs the program, to its end or to a limit."""

    def interrupt(self) -> None:
        """Ends `record` at the time limit. It is called from another thread."""

    def tape(self, segment: int) -> Tape: ...


def step_limit_message(steps: int, code: str) -> str:
    return f"the debugger follows {code} for at most {steps:,} steps, and the program goes on"

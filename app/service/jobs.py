"""Jobs: functions that run in a worker on a compilation, and whose results are cached and pinned.

    @job("loop-count")
    def count_loops(subject: Subject, function: str) -> int: ...

    loops = await service.job(compiled, count_loops, "main")

The second parameter and the result are plain data that msgspec can encode, and the result may be
a Trace. Links keep results by the job's name and its parameter: never rename a job, and give any
field that you add to either a default.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar, cast, get_type_hints

from app.service.compiled import bundle, unbundle
from app.service.subject import Subject
from compiler.trace.chunks import pack, unpack
from compiler.trace.manifest import Trace

P = TypeVar("P")
R = TypeVar("R")


@dataclass(frozen=True)
class Job(Generic[P, R]):
    name: str
    function: Callable[[Subject, P], R]
    compiles: bool  # False if it only reads `subject.trace`, so that it works on old links too
    runs: int  # how many runs of the program its time limit allows for
    proves: bool  # whether its time limit allows for a proof
    background: bool  # one of many: the same visitor's other tasks go first

    @cached_property
    def _types(self) -> list[Any]:
        return list(get_type_hints(self.function, include_extras=True).values())

    @property
    def parameter_type(self) -> type[P]:
        return cast(type[P], self._types[1])

    def encode(self, result: R) -> bytes:
        return bundle(result) if isinstance(result, Trace) else pack(result)[1]

    def decode(self, data: bytes) -> R:
        type_ = self._types[2]
        return cast(R, unbundle(data) if type_ is Trace else unpack(data, type_))


JOBS: dict[str, Job[Any, Any]] = {}


def job(
    name: str,
    *,
    compiles: bool = True,
    runs: int = 0,
    proves: bool = False,
    background: bool = False,
) -> Callable[[Callable[[Subject, P], R]], Job[P, R]]:
    def register(function: Callable[[Subject, P], R]) -> Job[P, R]:
        JOBS[name] = Job(name, function, compiles, runs, proves, background)
        return JOBS[name]

    return register

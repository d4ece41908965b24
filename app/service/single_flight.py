"""Identical concurrent requests share one computation, which is cancelled when the last leaves."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

_T = TypeVar("_T")


class Flight(Generic[_T]):
    """One computation in progress."""

    def __init__(self, work: "Callable[[Flight[_T]], Coroutine[Any, Any, _T]]") -> None:
        self.waiters = 0
        self.latest: _T | None = None  # the result so far, if the work reports one
        self.changed = asyncio.Event()
        self.task = asyncio.create_task(work(self))
        self.task.add_done_callback(self._on_done)

    def report(self, latest: _T | None) -> None:
        self.latest = latest
        self.changed.set()
        self.changed = asyncio.Event()

    async def result(self) -> _T:
        return await asyncio.shield(self.task)

    def _on_done(self, task: "asyncio.Task[_T]") -> None:
        if not task.cancelled():
            task.exception()  # stops asyncio from logging it; waiters get it from the task
        self.report(self.latest)


class SingleFlight(Generic[_T]):
    def __init__(self) -> None:
        self._flights: dict[str, Flight[_T]] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._flights

    def latest(self, key: str) -> _T | None:
        return self._flights[key].latest if key in self._flights else None

    @contextmanager
    def join(
        self, key: str, work: Callable[[Flight[_T]], Coroutine[Any, Any, _T]]
    ) -> Iterator[Flight[_T]]:
        if key not in self._flights:
            self._flights[key] = Flight(work)
        flight = self._flights[key]
        flight.waiters += 1
        try:
            yield flight
        finally:
            flight.waiters -= 1
            if not flight.waiters:
                del self._flights[key]
                flight.task.cancel()

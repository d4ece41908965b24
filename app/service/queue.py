"""A bounded queue in which short work goes before long work, and clients take turns.

Nobody knows how long a task will take, and a client can pose as many. So this is a multilevel
feedback queue: a task sinks a level as it uses up time, and is paused while tasks above it need its
slot. A client's second task counts as one level lower and its third as lower than any first task,
so that a flood of short work leaves room for others too.

Two rules bound what that costs. The oldest task is never paused, so every task finishes. And paused
tasks may hold only so much memory: the others give up their worker, and later begin again.
"""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine
from typing import Any, Generic, Protocol, TypeVar

from app.errors import UnavailableError

_T = TypeVar("_T")

LEVEL_SECONDS = (0.15, 0.6, 2.5, 10)  # a task sinks when it has run for each of these


class Pausable(Protocol):
    def pause(self) -> None: ...
    def resume(self) -> None: ...
    def paused_bytes(self) -> int: ...


# Work is given a callback, and calls it with its worker so that the queue can pause that.
Work = Callable[[Callable[[Pausable], None]], Coroutine[Any, Any, _T]]
OnWait = Callable[[int | None], None]


class _Task(Generic[_T]):
    def __init__(
        self,
        key: str,
        work: Work[_T],
        background: bool,
        on_wait: OnWait | None,
        on_change: Callable[[], None],
    ) -> None:
        self.key, self.background, self.on_wait = key, background, on_wait
        self._work, self._on_change = work, on_change
        self.clients: list[str] = []  # those waiting for its result
        self.level = 0  # kept when it begins again
        self.running = False
        self.attempt: asyncio.Task[_T] | None = None  # running or paused
        self.finished: asyncio.Future[asyncio.Task[_T]] = asyncio.Future()
        self._worker: Pausable | None = None
        self._seconds = 0.0  # that this attempt had run at `_since`
        self._since: float | None = None
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None

    @property
    def worker(self) -> Pausable | None:
        """None once the attempt is done: its worker is back in the pool, perhaps on other work."""
        return self._worker if self.attempt and not self.attempt.done() else None

    def run(self) -> None:
        self.running = True
        if self.attempt is None:
            self.attempt = asyncio.create_task(self._work(self._attach))
            self.attempt.add_done_callback(self._finish)
        elif self.worker:
            self.worker.resume()
            self._start_clock()

    def pause(self) -> None:
        self.running = False
        self._stop_clock()
        if self.worker:
            self.worker.pause()

    def abandon_attempt(self) -> None:
        self._stop_clock()
        if self.attempt:
            self.attempt.cancel()
        self.attempt, self._worker, self._seconds = None, None, 0

    def _attach(self, worker: Pausable) -> None:
        self._worker = worker
        if self.running:
            self._start_clock()
        else:
            worker.pause()
            self._on_change()

    def _start_clock(self) -> None:
        self._since = self._loop.time()
        if self.level < len(LEVEL_SECONDS):
            left = LEVEL_SECONDS[self.level] - self._seconds
            self._timer = self._loop.call_later(left, self._sink)

    def _stop_clock(self) -> None:
        if self._since is not None:
            self._seconds, self._since = self._seconds + self._loop.time() - self._since, None
        if self._timer:
            self._timer.cancel()

    def _sink(self) -> None:
        self._stop_clock()
        self.level += 1
        self._start_clock()
        self._on_change()

    def _finish(self, attempt: "asyncio.Task[_T]") -> None:
        if attempt.cancelled():
            return
        attempt.exception()  # stops asyncio from logging it if the caller has left
        if not self.finished.done():
            self.finished.set_result(attempt)


class FairQueue:
    def __init__(self, slots: int, bound: int, bound_per_client: int, paused_bytes: int) -> None:
        self._slots, self._bound, self._bound_per_client = slots, bound, bound_per_client
        self._paused_bytes = paused_bytes
        self._tasks: list[_Task[Any]] = []  # oldest first
        self._waiting: list[_Task[Any]] = []  # the next to run first, paused ones among them
        self._turns: dict[str, None] = {}  # clients, the one whose turn was longest ago first

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @property
    def running(self) -> int:
        return len(self._tasks) - self.waiting

    def ahead_of(self, client: str) -> int | None:
        """How many other clients' turns come first, or None if this one is not waiting."""
        others: set[str] = set()
        for task in self._waiting:
            if client in task.clients:
                return len(others)
            others.add(task.clients[0])
        return None

    async def run(
        self,
        client: str,
        key: str,
        work: Work[_T],
        *,
        background: bool = False,
        on_wait: OnWait | None = None,
    ) -> _T:
        """`work` may be cancelled and called again.

        `on_wait` hears how many tasks go first, and None while this one runs.
        """
        self._check_room(client)
        task = _Task(key, work, background, on_wait, self._schedule)
        self._tasks.append(task)
        try:
            self._line_up(task, client)
            return (await task.finished).result()
        finally:
            task.abandon_attempt()
            self._tasks.remove(task)
            self._schedule()

    def share(self, client: str, key: str) -> None:
        """This work may take this client's turn too.

        Otherwise a whole class would wait behind the backlog of whoever asked for it first.
        """
        for task in self._tasks:
            if task.key == key and client not in task.clients:
                self._line_up(task, client)

    def _check_room(self, client: str) -> None:
        own = sum(client in task.clients for task in self._waiting)
        for name, length, bound in (
            ("queue", self.waiting, self._bound),
            ("queue_per_client", own, self._bound_per_client),
        ):
            if length >= bound:
                raise UnavailableError(
                    f"The server is busy: {length} tasks are waiting, which is the limit "
                    f"`{name}`. Try again in a few seconds.",
                    name,
                )

    def _line_up(self, task: _Task[Any], client: str) -> None:
        task.clients.append(client)
        self._turns.setdefault(client)
        self._schedule()

    def _schedule(self) -> None:
        present = {client for task in self._tasks for client in task.clients}
        self._turns = {client: None for client in self._turns if client in present}
        # The oldest task keeps a slot, unless there is only one.
        oldest = self._tasks[: 1 if self._slots > 1 else 0]
        order = oldest + self._by_rank(self._tasks[len(oldest) :], oldest)
        chosen, self._waiting = order[: self._slots], order[self._slots :]
        for place, task in enumerate(self._waiting):
            if task.running:
                task.pause()
            if task.on_wait:
                task.on_wait(place)
        self._bound_memory()
        for task in chosen:
            if not task.running:
                task.run()
                self._turns[task.clients[0]] = self._turns.pop(task.clients[0])
                if task.on_wait:
                    task.on_wait(None)

    def _bound_memory(self) -> None:
        room = self._paused_bytes
        for task in self._waiting:
            size = task.worker.paused_bytes() if task.worker else 0
            if size > room:
                task.abandon_attempt()
            else:
                room -= size

    def _by_rank(self, tasks: list[_Task[Any]], first: list[_Task[Any]]) -> list[_Task[Any]]:
        turns = {client: turn for turn, client in enumerate(self._turns)}
        places = {task: (task.level, _within_level(task, n)) for n, task in enumerate(tasks)}
        counts = Counter(task.clients[0] for task in first if task.level == 0)
        ranks = {}
        for task in sorted(tasks, key=lambda task: (places[task], task.background)):
            earlier, turn = min((counts[client], turns[client]) for client in task.clients)
            counts.update(task.clients)
            ranks[task] = (min(task.level, 2) + earlier, earlier, places[task], turn)
        return sorted(ranks, key=ranks.__getitem__)


def _within_level(task: _Task[Any], arrival: int) -> int:
    if task.level == 0:
        return task.attempt is None  # one that has begun goes on; the others wait for their turn
    if task.level == len(LEVEL_SECONDS):
        return arrival
    return -arrival  # the newest first, or it would wait for a whole backlog of long work to sink

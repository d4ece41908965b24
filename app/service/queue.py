"""A bounded queue in which short work goes before long work, and clients take turns.

Nobody knows how long a task will take, and a client can pose as many. So this is a multilevel
feedback queue: a task sinks a level as it uses up time, and is paused while tasks above it need its
slot. A client's second task counts as one level lower, its third as two, and so on.

Two rules bound what that costs. The oldest task is never paused, so every task finishes. And only
as many tasks may be paused as may run: the others give up their worker, and later begin again.
"""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine
from typing import Any, Generic, Protocol, TypeVar

from app.errors import UnavailableError

_T = TypeVar("_T")

LEVEL_SECONDS = (0.25, 2.0, 8.0)  # a task sinks when it has run for each of these


class Pausable(Protocol):
    def pause(self) -> None: ...
    def resume(self) -> None: ...


# Work names its worker, once it has one, to the function that it is given.
Work = Callable[[Callable[[Pausable], None]], Coroutine[Any, Any, _T]]
OnWait = Callable[[int | None], None]


class _Task(Generic[_T]):
    def __init__(
        self,
        key: str,
        work: Work[_T],
        background: bool,
        on_wait: OnWait | None,
        on_sinking: Callable[[], None],
    ) -> None:
        self.key, self.background, self.on_wait = key, background, on_wait
        self._work, self._on_sinking = work, on_sinking
        self.clients: list[str] = []  # who want it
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
    def seconds(self) -> float:
        return self._seconds + (0 if self._since is None else self._loop.time() - self._since)

    def run(self) -> None:
        self.running = True
        if self.attempt is None:
            self.attempt = asyncio.create_task(self._work(self._attach))
            self.attempt.add_done_callback(self._finish)
        elif self._worker and not self.attempt.done():
            self._worker.resume()
            self._start_clock()

    def pause(self) -> None:
        self.running = False
        self._stop_clock()
        # The worker of an attempt that is done is back in the pool, and may be another task's.
        if self._worker and self.attempt and not self.attempt.done():
            self._worker.pause()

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

    def _start_clock(self) -> None:
        self._since = self._loop.time()
        if self.level < len(LEVEL_SECONDS):
            left = LEVEL_SECONDS[self.level] - self._seconds
            self._timer = self._loop.call_later(left, self._sink)

    def _stop_clock(self) -> None:
        self._seconds, self._since = self.seconds, None
        if self._timer:
            self._timer.cancel()

    def _sink(self) -> None:
        self._stop_clock()
        self.level += 1
        self._start_clock()
        self._on_sinking()

    def _finish(self, attempt: "asyncio.Task[_T]") -> None:
        if attempt.cancelled():
            return
        attempt.exception()  # if the caller has left, it is no news
        if not self.finished.done():
            self.finished.set_result(attempt)


class FairQueue:
    def __init__(self, slots: int, bound: int, bound_per_client: int) -> None:
        self._slots, self._bound, self._bound_per_client = slots, bound, bound_per_client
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
        # A single slot cannot be spared for the oldest.
        oldest = self._tasks[: 1 if self._slots > 1 else 0]
        order = oldest + self._by_rank(self._tasks[len(oldest) :])
        chosen, self._waiting = order[: self._slots], order[self._slots :]
        for place, task in enumerate(self._waiting):
            if task.running:
                task.pause()
            if task.on_wait:
                task.on_wait(place)
        for task in [task for task in self._waiting if task.attempt][self._slots :]:
            task.abandon_attempt()
        for task in chosen:
            if not task.running:
                task.run()
                self._turns[task.clients[0]] = self._turns.pop(task.clients[0])
                if task.on_wait:
                    task.on_wait(None)

    def _by_rank(self, tasks: list[_Task[Any]]) -> list[_Task[Any]]:
        turns = {client: turn for turn, client in enumerate(self._turns)}
        counts: Counter[str] = Counter()
        ranks = {}
        for task in sorted(tasks, key=lambda task: (*_promise(task), task.background)):
            earlier, turn = min((counts[client], turns[client]) for client in task.clients)
            counts.update(task.clients)
            ranks[task] = (task.level + earlier, earlier, _promise(task), turn)
        return sorted(ranks, key=ranks.__getitem__)


def _promise(task: _Task[Any]) -> tuple[int, bool, float]:
    """Least for the task that is likely to finish first.

    Within a level, one that has begun goes on. Of those, one that has only just sunk may be nearly
    done, except on the last level, where the one that has run longest is nearest to its limit.
    """
    last = task.level == len(LEVEL_SECONDS)
    return task.level, task.attempt is None, -task.seconds if last else task.seconds

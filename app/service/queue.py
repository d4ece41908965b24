"""A bounded queue that is fair between clients, not between requests.

A free slot goes to the client with the fewest tasks running, and among those to the one whose turn
was longest ago. No client gets the last slot while it has all the others, so one that loops for
ever cannot keep anyone waiting.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from app.errors import UnavailableError


@dataclass(eq=False)
class _Ticket:
    background: bool
    on_wait: Callable[[int], None] | None
    turn: asyncio.Event = field(default_factory=asyncio.Event)


class FairQueue:
    def __init__(self, slots: int, bound: int, bound_per_client: int) -> None:
        self._slots, self._bound, self._bound_per_client = slots, bound, bound_per_client
        self._waiting: dict[str, list[_Ticket]] = {}  # clients in the order of their turns
        self._running: Counter[str] = Counter()

    @property
    def waiting(self) -> int:
        return sum(map(len, self._waiting.values()))

    @property
    def running(self) -> int:
        return self._running.total()

    def ahead_of(self, client: str) -> int | None:
        """How many other clients' turns come first, or None if this one is not waiting."""
        return list(self._waiting).index(client) if client in self._waiting else None

    @asynccontextmanager
    async def slot(
        self, client: str, *, background: bool = False, on_wait: Callable[[int], None] | None = None
    ) -> AsyncIterator[None]:
        self._check_room(client)
        ticket = _Ticket(background, on_wait)
        tickets = self._waiting.setdefault(client, [])
        tickets.append(ticket)
        tickets.sort(key=lambda waiting: waiting.background)
        self._dispatch()
        try:
            await ticket.turn.wait()
            yield
        finally:
            if ticket.turn.is_set():
                self._running -= Counter([client])
            else:
                tickets.remove(ticket)
                if not tickets:
                    del self._waiting[client]
            self._dispatch()

    def _check_room(self, client: str) -> None:
        for name, length, bound in (
            ("queue", self.waiting, self._bound),
            ("queue_per_client", len(self._waiting.get(client, ())), self._bound_per_client),
        ):
            if length >= bound:
                raise UnavailableError(
                    f"The server is busy: {length} tasks are waiting, which is the limit "
                    f"`{name}`. Try again in a few seconds.",
                    name,
                )

    def _dispatch(self) -> None:
        while self._waiting and self.running < self._slots:
            client = min(self._waiting, key=self._running.__getitem__)
            if self._running[client] >= max(1, self._slots - 1):
                break
            tickets = self._waiting.pop(client)
            tickets.pop(0).turn.set()
            self._running[client] += 1
            if tickets:
                self._waiting[client] = tickets
        for place, tickets in enumerate(self._waiting.values()):
            for own_before, ticket in enumerate(tickets):
                if ticket.on_wait:
                    ticket.on_wait(place + own_before)

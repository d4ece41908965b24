"""A bounded queue that is fair between clients, not between requests.

Each client has a line of its own. A free slot goes to the client with the fewest tasks running, and
among those to the one whose turn was longest ago. No client gets the last slot while it has all the
others, so one that loops for ever cannot keep anyone waiting.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from app.errors import UnavailableError


@dataclass(eq=False)
class _Ticket:
    key: str  # names the work
    background: bool
    on_wait: Callable[[int], None] | None
    clients: list[str] = field(default_factory=list)  # in whose lines it stands
    runs_for: str = ""  # the one whose turn it got
    turn: asyncio.Event = field(default_factory=asyncio.Event)


class FairQueue:
    def __init__(self, slots: int, bound: int, bound_per_client: int) -> None:
        self._slots, self._bound, self._bound_per_client = slots, bound, bound_per_client
        self._waiting: list[_Ticket] = []
        self._lines: dict[str, list[_Ticket]] = {}  # clients in the order of their turns
        self._running: Counter[str] = Counter()

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @property
    def running(self) -> int:
        return self._running.total()

    def ahead_of(self, client: str) -> int | None:
        """How many other clients' turns come first, or None if this one is not waiting."""
        return list(self._lines).index(client) if client in self._lines else None

    @asynccontextmanager
    async def slot(
        self,
        client: str,
        key: str,
        *,
        background: bool = False,
        on_wait: Callable[[int], None] | None = None,
    ) -> AsyncIterator[None]:
        """Wait for a turn. `on_wait` hears how many tasks go first."""
        self._check_room(client)
        ticket = _Ticket(key, background, on_wait)
        self._waiting.append(ticket)
        self._line_up(ticket, client)
        try:
            await ticket.turn.wait()
            yield
        finally:
            if ticket.turn.is_set():
                self._running -= Counter([ticket.runs_for])
            else:
                self._withdraw(ticket)
            self._dispatch()

    def share(self, client: str, key: str) -> None:
        """If this work is waiting, it may take this client's turn too.

        Otherwise a whole class would wait behind the backlog of whoever asked for it first.
        """
        for ticket in self._waiting:
            if ticket.key == key and client not in ticket.clients:
                return self._line_up(ticket, client)
        return None

    def _check_room(self, client: str) -> None:
        for name, length, bound in (
            ("queue", self.waiting, self._bound),
            ("queue_per_client", len(self._lines.get(client, ())), self._bound_per_client),
        ):
            if length >= bound:
                raise UnavailableError(
                    f"The server is busy: {length} tasks are waiting, which is the limit "
                    f"`{name}`. Try again in a few seconds.",
                    name,
                )

    def _line_up(self, ticket: _Ticket, client: str) -> None:
        ticket.clients.append(client)
        line = self._lines.setdefault(client, [])
        line.append(ticket)
        line.sort(key=lambda waiting: waiting.background)
        self._dispatch()

    def _withdraw(self, ticket: _Ticket) -> None:
        self._waiting.remove(ticket)
        for client in ticket.clients:
            self._lines[client].remove(ticket)
            if not self._lines[client]:
                del self._lines[client]

    def _dispatch(self) -> None:
        while self._lines and self.running < self._slots:
            client = min(self._lines, key=self._running.__getitem__)
            if self._running[client] >= max(1, self._slots - 1):
                break
            self._lines[client] = self._lines.pop(client)  # its next turn comes last
            ticket = self._lines[client][0]
            self._withdraw(ticket)
            self._running[client] += 1
            ticket.runs_for = client
            ticket.turn.set()
        self._tell_places()

    def _tell_places(self) -> None:
        places: dict[_Ticket, int] = {}
        for clients_before, line in enumerate(self._lines.values()):
            for place, ticket in enumerate(line, clients_before):
                places[ticket] = min(place, places.get(ticket, place))
        for ticket, place in places.items():
            if ticket.on_wait:
                ticket.on_wait(place)

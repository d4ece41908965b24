"""On whose behalf the service works. The middleware sets it, so views need not pass it along."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from app.service.compiled import Compiled
from app.store.results import Result


class Usage:
    """What some views were made from, which is what a link to them has to pin."""

    def __init__(self) -> None:
        self.compilations: dict[str, Compiled] = {}
        self.results: dict[str, Result] = {}


@dataclass(frozen=True)
class Client:
    id: str = "local"  # a browser's cookie, or else an address
    browser: bool = False  # its results are kept for a while, in case it shares them
    may_compile: bool = True  # False for the followers of a room
    usage: Usage | None = None


_CLIENT: ContextVar[Client] = ContextVar("client")


def current_client() -> Client:
    return _CLIENT.get(Client())


@contextmanager
def acting_for(client: Client) -> Iterator[None]:
    token = _CLIENT.set(client)
    try:
        yield
    finally:
        _CLIENT.reset(token)

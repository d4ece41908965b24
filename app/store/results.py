"""Requests and results, and the holds that keep them from expiring."""

import time
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from app.settings import Settings
from app.store.database import Database
from app.store.tables import compilations, holds, results


class StoredRequest(NamedTuple):
    id: str
    version: str
    request: bytes


class Result(NamedTuple):
    key: str
    compilation: str
    data: bytes


class Pins(NamedTuple):
    """All that some views need. A trace is a result, under the id of its compilation."""

    requests: list[StoredRequest]
    results: list[Result]
    stored: list[str]  # the keys of results that the store has already


class Results:
    def __init__(self, database: Database, settings: Settings) -> None:
        self.database = database
        self._expiry_seconds = settings.source_expiry_hours * 3600

    def remember(self, request: StoredRequest) -> None:
        with self.database.writing() as connection:
            self._put_request(connection, request)

    def load(self, id_: str) -> tuple[StoredRequest | None, bytes | None]:
        """A request, and its trace if that is pinned."""
        query = (
            select(compilations.c.version, compilations.c.request, results.c.data)
            .outerjoin(results, results.c.key == compilations.c.id)
            .where(compilations.c.id == id_)
        )
        with self.database.reading() as connection:
            row = connection.execute(query).first()
        return (StoredRequest(id_, row.version, row.request), row.data) if row else (None, None)

    def result(self, key: str) -> Result | None:
        query = select(results.c.compilation, results.c.data).where(results.c.key == key)
        with self.database.reading() as connection:
            row = connection.execute(query).first()
        return Result(key, row.compilation, row.data) if row else None

    def keep_for_browser(self, browser: str, result: Result) -> None:
        with self.database.writing() as connection:
            expires = time.time() + self._expiry_seconds
            self.hold(connection, f"browser:{browser}", Pins([], [result], []), expires)

    def held(self, holder: str, ids: Collection[str]) -> list[str]:
        """The keys of what a holder keeps of these compilations."""
        query = (
            select(results.c.key)
            .join(holds)
            .where(holds.c.holder == holder, results.c.compilation.in_(ids))
        )
        with self.database.reading() as connection:
            return list(connection.scalars(query))

    def hold(
        self, connection: Connection, holder: str, pins: Pins, expires: float | None = None
    ) -> None:
        """What is stored under a key never changes: the first result for it stays."""
        for request in pins.requests:
            self._put_request(connection, request)
        keys = {*pins.stored, *(result.key for result in pins.results)}
        present = set(connection.scalars(select(results.c.key).where(results.c.key.in_(keys))))
        for result in sorted(pins.results):  # one order, so that writers cannot deadlock
            if result.key not in present:
                row = {**result._asdict(), "size": len(result.data)}
                connection.execute(self.database.insert(results).on_conflict_do_nothing(), row)
                present.add(result.key)
        if present:
            connection.execute(
                self.database.insert(holds).on_conflict_do_update(
                    index_elements=[holds.c.holder, holds.c.key], set_={"expires": expires}
                ),
                [{"holder": holder, "key": key, "expires": expires} for key in sorted(present)],
            )

    def release(self, connection: Connection, holder: str) -> None:
        connection.execute(delete(holds).where(holds.c.holder == holder))

    def _put_request(self, connection: Connection, request: StoredRequest) -> None:
        now = time.time()
        connection.execute(
            self.database.insert(compilations).on_conflict_do_update(
                index_elements=[compilations.c.id], set_={"used": now}
            ),
            {**request._asdict(), "used": now, "size": len(request.request)},
        )

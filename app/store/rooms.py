"""Rooms in the store: the current step of each, and how many follow it on each replica."""

import asyncio
import time
from collections.abc import AsyncIterator, Collection, Mapping
from typing import NamedTuple

import psycopg
from sqlalchemy import Connection, delete, func, select, update

from app.errors import StoreFullError
from app.store.results import Pins, Results
from app.store.tables import audiences, rooms

AUDIENCE_SECONDS = 30  # a replica's count lapses unless it is renewed, in case the replica died

_FORMAT = 1
_CHANNEL = "phiscope_rooms"
_RECONNECT_SECONDS = 1


class StoredFrame(NamedTuple):
    sequence: int
    frame: bytes


class RoomStatus(NamedTuple):
    sequence: int
    followers: int


class RoomStore:
    def __init__(self, results: Results, capacity: int) -> None:
        self._results, self._database = results, results.database
        self._capacity = capacity

    def add(self, code: str, secret_hash: str, frame: bytes, pins: Pins) -> bool:
        """False if the code is taken."""
        with self._database.writing(alone=True, durable=True) as connection:
            if (connection.scalar(select(func.count()).select_from(rooms)) or 0) >= self._capacity:
                message = f"This server has {self._capacity:,} rooms, which is the limit `rooms`."
                raise StoreFullError(message, "rooms")
            if connection.scalar(select(rooms.c.code).where(rooms.c.code == code)):
                return False
            row = {"code": code, "secret_hash": secret_hash, "format": _FORMAT, "frame": frame}
            connection.execute(rooms.insert(), {**row, "sequence": 1, "active": time.time()})
            self._results.hold(connection, f"room:{code}", pins)
        return True

    def secret_hash(self, code: str) -> str | None:
        with self._database.reading() as connection:
            found: str | None = connection.scalar(
                select(rooms.c.secret_hash).where(rooms.c.code == code)
            )
        return found

    def frame(self, code: str) -> StoredFrame | None:
        query = select(rooms.c.sequence, rooms.c.frame).where(rooms.c.code == code)
        with self._database.reading() as connection:
            row = connection.execute(query).first()
        return StoredFrame(*row) if row else None

    def advance(self, code: str, frame: bytes, pins: Pins) -> int | None:
        """Put a new step in the place of the last, and return its number."""
        with self._database.writing() as connection:
            sequence: int | None = connection.scalar(
                update(rooms)
                .where(rooms.c.code == code)
                .values(sequence=rooms.c.sequence + 1, frame=frame, active=time.time())
                .returning(rooms.c.sequence)
            )
            if sequence:
                self._results.release(connection, f"room:{code}")
                self._results.hold(connection, f"room:{code}", pins)
                self._announce(connection, code)
        return sequence

    def delete(self, code: str) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(rooms).where(rooms.c.code == code))
            self._results.release(connection, f"room:{code}")
            self._announce(connection, code)

    def count_followers(self, replica: str, followers: Mapping[str, int]) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(audiences).where(audiences.c.replica == replica))
            for code, count in followers.items():
                row = {"code": code, "replica": replica, "followers": count, "seen": time.time()}
                connection.execute(audiences.insert(), row)

    def statuses(self, codes: Collection[str]) -> dict[str, RoomStatus]:
        """The status of each of these rooms that still exists."""
        followers = (
            select(func.coalesce(func.sum(audiences.c.followers), 0))
            .where(audiences.c.code == rooms.c.code)
            .where(audiences.c.seen > time.time() - AUDIENCE_SECONDS)
            .scalar_subquery()
        )
        query = select(rooms.c.code, rooms.c.sequence, followers).where(rooms.c.code.in_(codes))
        with self._database.reading() as connection:
            return {code: RoomStatus(*status) for code, *status in connection.execute(query)}

    async def announcements(self) -> AsyncIterator[str]:
        """The code of each room that any replica changes. SQLite has no notifications."""
        url = self._database.engine.url.set(drivername="postgresql")
        while self._database.is_postgresql:
            try:
                async with await psycopg.AsyncConnection.connect(
                    url.render_as_string(hide_password=False), autocommit=True, connect_timeout=5
                ) as connection:
                    await connection.execute(f"LISTEN {_CHANNEL}")
                    async for notice in connection.notifies():
                        yield notice.payload
            except psycopg.Error:
                await asyncio.sleep(_RECONNECT_SECONDS)

    def _announce(self, connection: Connection, code: str) -> None:
        if self._database.is_postgresql:
            connection.execute(select(func.pg_notify(_CHANNEL, code)))

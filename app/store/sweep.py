"""Expiry. Any replica may sweep at any time; what a link holds is never touched."""

import time

from sqlalchemy import ColumnElement, Connection, FromClause, delete, exists, func, literal, select

from app.settings import Settings
from app.store.database import Database
from app.store.tables import audiences, compilations, holds, links, results, rooms

_UNPINNED = ~exists().where(results.c.key == compilations.c.id)


def sweep(database: Database, settings: Settings, now: float | None = None) -> None:
    now = now or time.time()
    with database.writing(alone=True) as connection:
        idle = rooms.c.active < now - settings.room_expiry_hours * 3600
        for table, expired, holder in (
            (links, links.c.expires < now, literal("link:") + links.c.id),
            (rooms, idle, literal("room:") + rooms.c.code),
        ):
            connection.execute(
                delete(holds).where(holds.c.holder.in_(select(holder).where(expired)))
            )
            connection.execute(delete(table).where(expired))
        connection.execute(delete(audiences).where(audiences.c.seen < now - 3600))

        # Unshared results and unshared source get half of the scratch space each.
        room = settings.scratch_store_bytes // 2
        seen = select(holds.c.expires, results.c.size).join(results).where(holds.c.expires > now)
        cutoff = _overflow(connection, seen.subquery(), room) or now
        connection.execute(delete(holds).where(holds.c.expires <= cutoff))
        unshared = select(compilations.c.used, compilations.c.size).where(_UNPINNED)
        cutoff = max(
            _overflow(connection, unshared.subquery(), room) or 0,
            now - settings.source_expiry_hours * 3600,
        )
        drop_unheld(connection, compilations.c.used <= cutoff)


def drop_unheld(connection: Connection, which: ColumnElement[bool]) -> None:
    """Delete every result that nothing holds, and these compilations unless they are pinned."""
    connection.execute(delete(results).where(~exists().where(holds.c.key == results.c.key)))
    connection.execute(delete(compilations).where(which, _UNPINNED))


def _overflow(connection: Connection, rows: FromClause, room: int) -> float | None:
    """Of rows (time, size) taken newest first, the time of the first that does not fit."""
    when, size = rows.c
    running = select(when.label("at"), func.sum(size).over(order_by=when.desc()).label("total"))
    totals = running.subquery()
    cutoff: float | None = connection.scalar(
        select(func.max(totals.c.at)).where(totals.c.total > room)
    )
    return cutoff

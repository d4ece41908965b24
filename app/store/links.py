"""Links in the store: a document each, and holds on all that its views are made from."""

import secrets
import time
from contextlib import closing
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select

from app.errors import StoreFullError
from app.settings import Settings
from app.store.database import Database
from app.store.results import Pins, Results
from app.store.sweep import drop_unheld
from app.store.tables import compilations, holds, links, results

_ID_BYTES = 12  # 96 random bits


class StoredLink(NamedTuple):
    format: int
    document: bytes


class LinkStore:
    def __init__(self, results: Results, capacity: int) -> None:
        self._results, self._database = results, results.database
        self._capacity = capacity

    def add(self, link: StoredLink, pins: Pins, expires: float | None = None, id_: str = "") -> str:
        """When this returns, the link is on disk with all that it pins. Of two links that are
        given one `id_`, the first stays."""
        id_ = id_ or _new_id()
        with self._database.writing(alone=True, durable=True) as connection:
            if connection.scalar(select(links.c.id).where(links.c.id == id_)):
                return id_
            row = {"id": id_, "created": time.time(), "expires": expires, **link._asdict()}
            connection.execute(insert(links), row)
            self._results.hold(connection, f"link:{id_}", pins)
            if _bytes_in_links(connection) > self._capacity:
                raise StoreFullError(
                    f"This server has no room for more links: the limit `link_store_bytes` is "
                    f"{self._capacity:,}. Existing links still open, and Export makes a file.",
                    "link_store_bytes",
                )
        return id_

    def get(self, id_: str) -> StoredLink | None:
        query = select(links.c.format, links.c.document).where(links.c.id == id_)
        with self._database.reading() as connection:
            row = connection.execute(query).first()
        return StoredLink(*row) if row else None

    def delete(self, id_: str) -> bool:
        """Remove a link, and at once the source and results that no other link or room holds."""
        holder = f"link:{id_}"
        with self._database.writing(alone=True, durable=True) as connection:
            query = select(results.c.compilation).join(holds).where(holds.c.holder == holder)
            ids = set(connection.scalars(query))
            self._results.release(connection, holder)
            seen = select(results.c.key).where(results.c.compilation.in_(ids))
            connection.execute(
                delete(holds).where(holds.c.expires.is_not(None), holds.c.key.in_(seen))
            )
            drop_unheld(connection, compilations.c.id.in_(ids))
            return connection.execute(delete(links).where(links.c.id == id_)).rowcount > 0


def delete_link(link: str, settings: Settings) -> bool:
    """For the operator. `link` is an id or a whole URL; False if there is no such link."""
    id_ = link.rpartition("/l/")[2].partition("?")[0].partition("/")[0]
    with closing(Database(settings.database)) as database:
        return LinkStore(Results(database, settings), settings.link_store_bytes).delete(id_)


def _new_id() -> str:
    """Letters and digits only: a double click selects it and it never looks like a flag."""
    id_ = secrets.token_urlsafe(_ID_BYTES)
    return id_ if id_.isalnum() else _new_id()


def _bytes_in_links(connection: Connection) -> int:
    pinned = select(holds.c.key).where(holds.c.holder.startswith("link:"))
    sums = (
        select(func.sum(func.length(links.c.document))),
        select(func.sum(results.c.size)).where(results.c.key.in_(pinned)),
        select(func.sum(compilations.c.size)).where(compilations.c.id.in_(pinned)),
    )
    return sum(int(connection.scalar(query) or 0) for query in sums)

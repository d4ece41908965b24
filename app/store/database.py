"""Connections and transactions, and all that differs between SQLite and PostgreSQL."""

import fcntl
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, Engine, Table, create_engine, event, exc, make_url
from sqlalchemy.dialects import postgresql, sqlite

from app.errors import UnavailableError
from compiler.support.diagnostics import UsageError

_log = logging.getLogger("phiscope")

_LOCK = 0x70686973  # any number that all replicas agree on
_OLDEST_SQLITE = (3, 35)  # for RETURNING
_FULL = ("database or disk is full", "No space left on device", "disk I/O error")


class DatabaseError(UsageError):
    """The database cannot be opened. The message is for the operator."""


class Database:
    def __init__(self, address: str) -> None:
        """`address` is a sqlite:// or postgresql:// URL, or the path of a SQLite file."""
        self.engine = _connect(address if "://" in address else f"sqlite:///{address}")
        self.is_postgresql = self.engine.dialect.name == "postgresql"
        self._files: _SqliteFiles | None = None
        try:
            self._migrate()
            if not self.is_postgresql:
                self._files = _SqliteFiles(self.engine)
        except (UnavailableError, OSError) as error:
            reason = getattr(error.__cause__, "orig", error)
            raise DatabaseError(f"cannot open the database {self.engine.url}: {reason}") from error
        except CommandError as error:
            raise DatabaseError(
                f"a newer version of phiscope wrote the database {self.engine.url}: {error}"
            ) from error

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError) as error:
            reason = str(getattr(error, "orig", error)).partition("\n")[0]  # later lines quote data
            _log.error("the database failed: %s", reason)
            full = any(sign in reason for sign in _FULL)
            problem = "disk is full or failing" if full else "database cannot be reached"
            raise _unavailable(problem) from error

    @contextmanager
    def writing(self, *, alone: bool = False, durable: bool = False) -> Iterator[Connection]:
        """A transaction. One that is `alone` waits for all other writers, and they for it.

        Any commit survives the death of the process; a `durable` one survives a power cut too.
        """
        if self._files:
            self._files.check()
        with self.reading() as connection:
            if self.is_postgresql:
                lock = "pg_advisory_xact_lock" if alone else "pg_advisory_xact_lock_shared"
                sync = f"set_config('synchronous_commit', '{'on' if durable else 'off'}', true)"
                connection.exec_driver_sql(f"SELECT {lock}({_LOCK}), {sync}")
            else:
                connection.exec_driver_sql(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()
            if durable and self._files:
                self._files.check()
                # Checkpoint, so that nothing is lost if the write-ahead log is deleted later.
                connection.exec_driver_sql("PRAGMA wal_checkpoint(FULL)")

    def insert(self, table: Table) -> postgresql.Insert | sqlite.Insert:
        """An INSERT that can say what to do on a conflict."""
        return postgresql.insert(table) if self.is_postgresql else sqlite.insert(table)

    def close(self) -> None:
        self.engine.dispose()
        if self._files:
            self._files.close()

    def _migrate(self) -> None:
        config = Config()
        folder = str(Path(__file__).with_name("migrations"))
        config.set_main_option("script_location", folder.replace("%", "%%"))
        with (
            nullcontext() if self.is_postgresql else _file_lock(str(self.engine.url.database)),
            self.writing(alone=True, durable=True) as connection,
        ):
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


class _SqliteFiles:
    """SQLite goes on writing into a file that has been deleted, and says that all is well."""

    def __init__(self, engine: Engine) -> None:
        # The last connection to close removes the log, so one stays open. No other file can then
        # take these inodes either.
        self._anchor = engine.raw_connection()
        self._anchor.detach()
        main = Path(str(engine.url.database)).resolve()
        paths = [Path(f"{main}{suffix}") for suffix in ("", "-wal", "-shm")]
        self._inodes = {path: _inode(path) for path in paths}
        self._lost = False

    def check(self) -> None:
        for path, inode in self._inodes.items():
            if not self._lost and _inode(path) != inode:
                self._lost = True
                _log.error("the database's %s was deleted or replaced: restart the server", path)
        if self._lost:
            raise _unavailable("database has lost a file")

    def close(self) -> None:
        self._anchor.close()


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None


def _unavailable(problem: str) -> UnavailableError:
    return UnavailableError(
        f"The server's {problem}, so nothing was saved or loaded. Your text is unchanged."
    )


@contextmanager
def _file_lock(database: str) -> Iterator[None]:
    """SQLite does not wait when two processes switch a new file to WAL at once."""
    Path(database).parent.mkdir(parents=True, exist_ok=True)
    with Path(f"{database}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _connect(address: str) -> Engine:
    try:
        url = make_url(address)
    except (exc.ArgumentError, ValueError) as error:
        raise DatabaseError("the database's address is not a URL") from error
    if url.get_backend_name() in ("postgresql", "postgres"):
        return create_engine(
            url.set(drivername="postgresql+psycopg"),
            hide_parameters=True,
            pool_pre_ping=True,
            pool_timeout=10,
            # No prepared statements: a pooler may give each transaction another session.
            connect_args={
                "connect_timeout": 5,
                "tcp_user_timeout": 15_000,
                "prepare_threshold": None,
            },
        )
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise DatabaseError("the database must be postgresql://…, sqlite:///FILE or a file's path")
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        found, oldest = (
            ".".join(map(str, v)) for v in (sqlite3.sqlite_version_info, _OLDEST_SQLITE)
        )
        raise DatabaseError(
            f"this Python has SQLite {found}, and the store needs {oldest} or later: "
            "use a newer Python, or PostgreSQL"
        )
    engine = create_engine(url, hide_parameters=True, pool_timeout=10, connect_args={"timeout": 10})
    event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `writing` begins transactions itself
    for pragma in ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")

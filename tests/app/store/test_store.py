"""The store, on SQLite and on PostgreSQL."""

import asyncio
import subprocess
import sys
import time
from contextlib import aclosing, closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from app.errors import StoreFullError, UnavailableError
from app.settings import Settings
from app.store.answers import AnswerStore, StoredAnswer
from app.store.database import Database, DatabaseError
from app.store.links import LinkStore, StoredLink
from app.store.results import Pins, Result, Results, StoredRequest
from app.store.rooms import RoomStatus, RoomStore
from app.store.sweep import sweep
from app.store.tables import metadata
from tests.support import ROOT

HOUR = 3600
LINK = StoredLink(1, b"{}")


@pytest.fixture(params=["sqlite", "postgresql"])
def address(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "new folder" / "store.db")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def results(address):
    with closing(Database(address)) as database:
        yield Results(database, Settings())


def pins(id_, size=10):
    trace, run = Result(id_, id_, b"t" * size), Result(f"{id_}-run", id_, b"output")
    return Pins([StoredRequest(id_, "v1", b"request")], [trace, run], [])


def has(results, id_):
    return results.load(id_)[0] is not None


def test_the_migrations_make_the_schema(results):
    with results.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_replicas_that_start_together_migrate_once(address):
    code = "import sys; from app.store.database import Database; input(); Database(sys.argv[1])"
    command = [
        sys.executable,
        "-c",
        f"import app.store.database; print(flush=True); {code}",
        address,
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    replicas = [subprocess.Popen(command, cwd=ROOT, bufsize=0, **pipes) for _ in range(3)]
    for replica in replicas:
        replica.stdout.readline()
    for replica in replicas:
        replica.stdin.write(b"\n")
    for replica in replicas:
        replica.communicate(timeout=120)
    assert [replica.returncode for replica in replicas] == [0, 0, 0]


def test_a_database_from_a_newer_version_is_left_alone(results, address):
    with results.database.writing() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = 'future'"))
    with pytest.raises(DatabaseError, match="newer version"):
        Database(address)


@pytest.mark.parametrize(
    "bad", ["mysql://x/y", "sqlite://", "://", "postgresql://u:hush@/x?host=/none"]
)
def test_an_address_that_cannot_be_used_is_named_without_its_password(bad):
    with pytest.raises(DatabaseError, match="database") as raised:
        Database(bad)
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize("suffix", ["", "-wal", "-shm"])
def test_no_link_is_acknowledged_into_a_file_that_was_deleted(tmp_path, suffix, caplog):
    with closing(Database(str(tmp_path / "store.db"))) as database:
        links = LinkStore(Results(database, Settings()), 10_000)
        links.add(LINK, pins("a"))
        (tmp_path / f"store.db{suffix}").unlink()
        with pytest.raises(UnavailableError, match="database"):
            links.add(LINK, pins("b"))
    assert f"store.db{suffix} was deleted" in caplog.text


def test_an_acknowledged_link_is_in_the_main_file_and_needs_no_log(tmp_path):
    with closing(Database(str(tmp_path / "store.db"))) as database:
        link = LinkStore(Results(database, Settings()), 10_000).add(LINK, pins("a"))
        # In another process: closing the file here would drop SQLite's locks on it.
        subprocess.run(["cp", "store.db", "left.db"], cwd=tmp_path, check=True)
    with closing(Database(str(tmp_path / "left.db"))) as database:
        results = Results(database, Settings())
        assert LinkStore(results, 10_000).get(link) == LINK
        assert has(results, "a")


def test_the_log_is_not_taken_for_deleted_when_connections_come_and_go(tmp_path):
    (tmp_path / "alias.db").symlink_to(tmp_path / "store.db")
    with closing(Database(str(tmp_path / "alias.db"))) as database:
        links = LinkStore(Results(database, Settings()), 10_000)
        database.engine.dispose()
        Database(str(tmp_path / "store.db")).close()
        assert links.get(links.add(LINK, pins("a"))) == LINK


def test_an_old_sqlite_is_refused_at_the_start(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(DatabaseError, match=r"SQLite 3\.34\.1, and the store needs 3\.35"):
        Database(str(tmp_path / "store.db"))


def test_replicas_share_the_sessions_of_pgbouncer_in_transaction_mode(postgres):
    with (
        postgres.behind_pgbouncer(postgres.new_database()) as address,
        closing(Database(address)) as one,
        closing(Database(address)) as other,
    ):
        stores = [Results(database, Settings()) for database in (one, other)]
        RoomStore(stores[0], 1).add("ROOM", "hash", b"first", pins("a"))
        for step in range(2, 30):  # psycopg would prepare a statement at its sixth use
            writer, reader = stores[step % 2], stores[1 - step % 2]
            link = LinkStore(writer, 100_000).add(LINK, pins(f"c{step}"))
            assert LinkStore(reader, 100_000).get(link) == LINK
            assert RoomStore(writer, 1).advance("ROOM", b"next", pins("a")) == step
            sweep(reader.database, Settings())


def test_what_is_pinned_never_changes(results):
    links = LinkStore(results, 10_000)
    first, second = links.add(LINK, pins("c")), links.add(LINK, pins("c", size=99))
    assert first != second
    assert links.get(first) == LINK
    assert results.load("c") == (StoredRequest("c", "v1", b"request"), b"t" * 10)


def test_links_outlast_source_rooms_and_marks(results):
    links, rooms, now = LinkStore(results, 10_000), RoomStore(results, 9), time.time()
    link = links.add(LINK, pins("linked"))
    mark = links.add(LINK, pins("marked"), expires=now + 720 * HOUR)
    rooms.add("ROOM", "hash", b"frame", pins("presented"))
    results.remember(StoredRequest("typed", "v1", b"request"))
    results.keep_for_browser("browser", Result("typed-run", "typed", b"output"))

    def left_after(hours):
        sweep(results.database, Settings(), now + hours * HOUR)
        found = {id_: has(results, id_) for id_ in ("linked", "marked", "presented", "typed")}
        found |= {"room": rooms.frame("ROOM"), "run": results.result("typed-run")}
        return {name for name, there in found.items() if there}

    assert left_after(11) == {"linked", "marked", "presented", "typed", "room", "run"}
    assert left_after(13) == {"linked", "marked", "presented", "typed", "run"}
    assert left_after(25) == {"linked", "marked"}
    assert left_after(1e6) == {"linked"}
    assert (links.get(link), links.get(mark)) == (LINK, None)
    assert results.result("linked-run").data == b"output"


def test_unshared_data_is_bounded_oldest_first(results):
    LinkStore(results, 10_000).add(LINK, pins("linked", size=5000))
    for id_ in "abcd":
        results.remember(StoredRequest(id_, "v1", b"x" * 400))
        results.keep_for_browser("browser", Result(f"{id_}-run", id_, b"x" * 300))
    sweep(results.database, Settings(scratch_store_bytes=2000))
    assert [id_ for id_ in ("linked", *"abcd") if has(results, id_)] == ["linked", "c", "d"]
    assert [id_ for id_ in "abcd" if results.result(f"{id_}-run")] == ["b", "c", "d"]


def test_a_full_store_refuses_links_until_one_is_deleted(results):
    links = LinkStore(results, 1500)
    first, twin = links.add(LINK, pins("a", 1000)), links.add(LINK, pins("a", 1000))
    with pytest.raises(StoreFullError, match="`link_store_bytes` is 1,500"):
        links.add(LINK, pins("b", 1000))
    assert not has(results, "b")
    results.keep_for_browser("browser", Result("a-run", "a", b"output"))
    assert links.delete(first)
    assert has(results, "a")
    assert links.delete(twin)
    assert not links.delete(twin)
    assert (has(results, "a"), results.result("a-run")) == (False, None)
    assert links.get(links.add(LINK, pins("b", 1000))) == LINK


def test_a_room_holds_only_its_current_step_and_adds_up_its_followers(results):
    rooms = RoomStore(results, 2)
    assert rooms.add("ROOM", "hash", b"first", pins("a"))
    assert not rooms.add("ROOM", "other", b"first", pins("a"))
    assert rooms.advance("ROOM", b"second", pins("b")) == 2
    assert rooms.advance("NONE", b"second", pins("b")) is None
    sweep(results.database, Settings())
    assert (results.result("a"), rooms.frame("ROOM")) == (None, (2, b"second"))
    rooms.count_followers("one", {"ROOM": 3})
    rooms.count_followers("two", {"ROOM": 4})
    assert rooms.statuses(["ROOM", "NONE"]) == {"ROOM": RoomStatus(2, 7)}
    rooms.add("MORE", "hash", b"first", pins("a"))
    with pytest.raises(StoreFullError, match="`rooms`"):
        rooms.add("MOST", "hash", b"first", pins("a"))


def test_postgresql_announces_each_step(postgres):
    async def scenario(rooms):
        async with aclosing(rooms.announcements()) as announcements, asyncio.timeout(60):
            heard = asyncio.ensure_future(anext(announcements))
            while not heard.done():  # until it has begun to listen
                rooms.advance("ROOM", b"next", pins("a"))
                await asyncio.wait([heard], timeout=0.05)
            return heard.result()

    with closing(Database(postgres.new_database())) as database:
        rooms = RoomStore(Results(database, Settings()), 1)
        rooms.add("ROOM", "hash", b"first", pins("a"))
        assert asyncio.run(scenario(rooms)) == "ROOM"


def test_answers_have_a_limit_in_bytes_for_a_room_and_for_all(results):
    rooms, answers = RoomStore(results, 100), AnswerStore(results.database, 16 * 100)

    def give(code, voter, size):
        answers.record(code, lambda _: [StoredAnswer("q", voter, "é" * (size // 2 - 1))])

    for code in "ABCDEFGHIJKLMNOPQ":
        rooms.add(code, "hash", b"frame", Pins([], [], []))
    for size in (60, 100, 60):  # a changed answer counts once
        give("A", "a", size)
    with pytest.raises(StoreFullError, match="answer_store_bytes"):
        give("A", "b", 42)
    assert answers.answer_of("A", "q", "b") is None
    give("A", "b", 40)
    for code in "BCDEFGHIJKLMNOP":
        give(code, "a", 100)
    with pytest.raises(StoreFullError, match="answer_store_bytes"):
        give("Q", "a", 2)
    rooms.delete("A")
    give("Q", "a", 100)

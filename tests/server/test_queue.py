"""The queue, the cache and shared work, each by itself."""

import asyncio

import pytest
from msgspec import Struct

from app.errors import UnavailableError
from app.service.cache import Cache
from app.service.compiled import CompileRequest, digest
from app.service.flights import Flights
from app.service.keeper import Keeper
from app.service.queue import FairQueue
from compiler import Options


async def settle():
    for _ in range(10):
        await asyncio.sleep(0)


def order_of_service(queue, arrivals):
    """Each arrival is a client's letter and a task's number; `*` marks a background task."""
    served = []

    async def task(name):
        async with queue.slot(name[0], name, background="*" in name):
            served.append(name)
            await settle()

    async def everyone():
        await asyncio.gather(*map(task, arrivals.split()))

    asyncio.run(everyone())
    assert (queue.running, queue.waiting) == (0, 0)
    return " ".join(served)


def test_clients_take_turns():
    assert order_of_service(FairQueue(1, 99, 99), "a1 a2 a3 a4 b1 b2 c1") == "a1 a2 b1 c1 a3 b2 a4"


def test_a_clients_background_tasks_go_last():
    assert order_of_service(FairQueue(1, 99, 99), "a1* a2* a3* a4") == "a1* a4 a2* a3*"


def test_one_client_never_gets_the_last_slot_and_the_queue_is_bounded():
    async def scenario():
        queue, places = FairQueue(3, 4, 2), []

        async def forever(client):
            async with queue.slot(client, "", on_wait=places.append if client == "c" else None):
                await asyncio.Event().wait()

        tasks = [asyncio.create_task(forever(client)) for client in "aaaa"]
        await settle()
        assert (queue.running, queue.waiting) == (2, 2)
        with pytest.raises(UnavailableError, match="`queue_per_client`"):
            await forever("a")
        tasks += [asyncio.create_task(forever(client)) for client in "bcd"]
        await settle()
        assert (queue.running, queue.waiting, queue.ahead_of("b"), places[-1]) == (3, 4, None, 1)
        with pytest.raises(UnavailableError, match="`queue`"):
            await forever("e")
        for task in tasks:
            task.cancel()
        await settle()
        assert (queue.running, queue.waiting) == (0, 0)

    asyncio.run(scenario())


def test_shared_work_takes_the_first_turn_of_all_who_want_it():
    async def scenario():
        queue, served = FairQueue(2, 99, 99), []

        async def task(key):
            async with queue.slot("greedy", key):
                served.append(key)
                await asyncio.Event().wait()

        tasks = [asyncio.create_task(task(key)) for key in ("loop", "more", "example", "last")]
        await settle()
        queue.share("student", "example")
        await settle()
        assert served == ["loop", "example"]
        queue.share("student", "last")
        assert (queue.waiting, queue.ahead_of("student")) == (2, 1)
        for each in tasks:
            each.cancel()
        await settle()
        assert (queue.running, queue.waiting, queue.ahead_of("student")) == (0, 0, None)

    asyncio.run(scenario())


def test_identical_work_is_done_once_and_dropped_with_its_last_passenger():
    async def scenario():
        flights, started = Flights(), []

        async def work(flight):
            started.append(flight)
            await asyncio.Event().wait()

        async def passenger():
            with flights.join("key", work) as flight:
                await flight.result()

        first, second = asyncio.create_task(passenger()), asyncio.create_task(passenger())
        await settle()
        (flight,) = started
        first.cancel()
        await settle()
        assert not flight.task.done()
        second.cancel()
        await settle()
        assert flight.task.cancelled()
        assert "key" not in flights

    asyncio.run(scenario())


def test_the_cache_forgets_what_was_used_longest_ago():
    cache = Cache(35_000)
    for key in "abc":
        cache.put(key, key, 10_000)
    cache.get("a")
    cache.put("d", "d", 10_000)
    assert [cache.get(key) for key in "abcd"] == ["a", None, "c", "d"]
    assert cache.size <= 35_000


def test_a_request_counts_against_the_cache_with_all_its_fields():
    class LostStore:
        def remember(self, _):
            raise UnavailableError("lost")

        load = remember

    async def scenario():
        keeper = Keeper(LostStore(), 100_000)
        request = CompileRequest(source="", options=Options(passes=("x" * 10_000,)))
        ids = [digest(number) for number in range(20)]
        for id_ in ids:
            await keeper.keep_request(id_, "version", request)
        assert (await keeper.find_request(ids[-1])).id == ids[-1]
        with pytest.raises(UnavailableError):
            await keeper.find_request(ids[0])

    asyncio.run(scenario())


def test_a_new_field_with_a_default_leaves_pinned_keys_as_they_were():
    class Before(Struct):
        stdin: str = ""

    class After(Struct):
        colour: bool = False
        stdin: str = ""
        extras: dict[str, int] = {}

    assert digest("run", Before("1")) == digest("run", After(stdin="1"))
    assert digest("run", Before("1")) != digest("run", After(stdin="1", colour=True))
    # Stored links find their results by this very function.
    assert digest("run", Before("1")) == "7551a53742d9c594bfd75bfa7cf911c2"

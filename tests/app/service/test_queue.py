"""The queue, the cache and shared work, each by itself."""

import asyncio

import pytest
from msgspec import Struct

from app.errors import UnavailableError
from app.service.cache import byte_cache
from app.service.compiled import CompileRequest, digest
from app.service.queue import FairQueue
from app.service.result_cache import ResultCache
from app.service.single_flight import SingleFlight
from compiler import Options


async def settle():
    for _ in range(10):
        await asyncio.sleep(0)


def order_of_service(queue, arrivals):
    """Each arrival is a client's letter and a task's number; `*` marks a background task."""
    served = []

    async def task(name):
        async def work(_attach):
            served.append(name)
            await settle()

        await queue.run(name[0], name, work, background="*" in name)

    async def everyone():
        await asyncio.gather(*map(task, arrivals.split()))

    asyncio.run(everyone())
    assert (queue.running, queue.waiting) == (0, 0)
    return " ".join(served)


def test_clients_take_turns():
    assert (
        order_of_service(FairQueue(1, 99, 99, paused_bytes=5), "a1 a2 a3 a4 b1 b2 c1")
        == "a1 a2 b1 c1 a3 b2 a4"
    )


def test_a_clients_background_tasks_go_last():
    assert (
        order_of_service(FairQueue(1, 99, 99, paused_bytes=5), "a1* a2* a3* a4") == "a1* a4 a2* a3*"
    )


class SkippingLoop(asyncio.SelectorEventLoop):
    """Its clock skips to the next timer, so that minutes of scheduling take no time."""

    def __init__(self):
        super().__init__()
        self._now, select = 0.0, self._selector.select

        def skip(seconds):
            assert seconds is not None, "everything waits for ever"
            self._now += seconds
            return select(0)

        self._selector.select = skip

    def time(self):
        return self._now


def simulate(scenario):
    with asyncio.Runner(loop_factory=SkippingLoop) as runner:
        return runner.run(scenario())


class Machine:
    """Workers that need so many seconds, and get none while they are paused."""

    TICK = 0.05

    def __init__(self, queue):
        self.queue, self.workers = queue, []
        self.most_alive = self.most_running = 0

    async def run(self, client, seconds, key="", on_wait=None):
        """The seconds from asking to the answer."""

        async def work(attach):
            worker = Worker(key)
            self.workers.append(worker)
            try:
                attach(worker)
                while worker.seconds < seconds:
                    await asyncio.sleep(self.TICK)
                    worker.seconds += 0 if worker.paused else self.TICK
                    self.most_alive = max(self.most_alive, len(self.workers))
                    self.most_running = max(self.most_running, len(self.running))
            finally:
                self.workers.remove(worker)

        asked = asyncio.get_running_loop().time()
        await self.queue.run(client, key, work, on_wait=on_wait)
        return asyncio.get_running_loop().time() - asked

    def start(self, *arguments, **keywords):
        return asyncio.create_task(self.run(*arguments, **keywords))

    @property
    def running(self):
        return [worker.key for worker in self.workers if not worker.paused]


class Worker:
    def __init__(self, key):
        self.key, self.seconds, self.paused = key, 0, False

    def pause(self):
        self.paused = True

    def resume(self):
        self.paused = False

    def paused_bytes(self):
        return 1


@pytest.mark.parametrize("slots", [1, 2, 3])
@pytest.mark.parametrize("senders", ["abcd" * 4, "abcdefghijklmnop", "s" * 16])
def test_short_work_does_not_wait_behind_long_work_whoever_sends_it(slots, senders):
    async def scenario():
        machine = Machine(FairQueue(slots, 99, 99, paused_bytes=5))
        long = [machine.start(sender, 30) for sender in senders]
        await asyncio.sleep(5)
        for _ in range(40):
            assert await machine.run("s", 0.1) < 0.5
            await asyncio.sleep(1)
        assert await machine.run("s", 1) < 1.5
        assert max(await asyncio.gather(*long)) < 1.6 * 16 * 30 / slots
        assert (machine.most_running, machine.most_alive) == (slots, slots + 5)

    simulate(scenario)


@pytest.mark.parametrize("seconds", [0.1, 0.25])
def test_a_class_is_served_while_a_burst_of_long_work_is_still_sinking(seconds):
    async def scenario():
        machine = Machine(FairQueue(3, 99, 99, paused_bytes=32))
        long, students = [machine.start(f"stranger {n}", 30) for n in range(16)], []
        for number in range(60):
            students.append(machine.start(f"student {number}", seconds))
            await asyncio.sleep(10 / 60)
        assert sorted(await asyncio.gather(*students))[56] < (3 if seconds < 0.15 else 10)
        assert not any(each.done() for each in long)

    simulate(scenario)


def test_long_work_finishes_in_a_flood_of_short_work():
    async def scenario():
        machine = Machine(FairQueue(2, 999, 999, paused_bytes=5))

        async def flood():
            for number in range(10_000):
                await machine.run(f"stranger {number}", 0.1)

        floods = [asyncio.create_task(flood()) for _ in range(8)]
        await asyncio.sleep(1)
        assert max(await asyncio.gather(machine.run("a", 5), machine.run("b", 5))) < 12
        assert not any(each.done() for each in floods)

    simulate(scenario)


def test_one_clients_flood_of_short_work_leaves_room_for_anothers_longer_work():
    async def scenario():
        machine = Machine(FairQueue(3, 999, 999, paused_bytes=5))
        others = [machine.start("a", 0.1) for _ in range(100)]
        await settle()
        assert await machine.run("b", 1.5) < 2
        assert not others[-1].done()

    simulate(scenario)


def test_the_queue_is_bounded_and_tells_places():
    async def scenario():
        machine, places = Machine(FairQueue(3, 4, 2, paused_bytes=5)), []
        queue = machine.queue
        tasks = [machine.start("a", 30) for _ in range(5)]
        await settle()
        assert (queue.running, queue.waiting) == (3, 2)
        with pytest.raises(UnavailableError, match="`queue_per_client`"):
            await machine.run("a", 30)
        tasks += [machine.start("b", 30), machine.start("b", 30, on_wait=places.append)]
        await settle()
        assert (queue.running, queue.waiting, queue.ahead_of("b"), places) == (3, 4, 0, [0])
        with pytest.raises(UnavailableError, match="`queue`"):
            await machine.run("d", 30)
        await asyncio.sleep(0.5)
        assert None in places
        for task in tasks:
            task.cancel()
        await settle()
        assert (queue.running, queue.waiting, machine.workers) == (0, 0, [])

    simulate(scenario)


def test_shared_work_takes_the_first_turn_of_all_who_want_it():
    async def scenario():
        machine = Machine(FairQueue(3, 99, 99, paused_bytes=5))
        tasks = [machine.start("greedy", 30, key) for key in ("a", "b", "c", "d", "example")]
        await settle()
        assert machine.running == ["a", "b", "c"]
        machine.queue.share("student", "example")
        await settle()
        assert machine.running == ["a", "b", "example"]
        machine.queue.share("student", "d")
        assert machine.queue.ahead_of("student") == 0
        for each in tasks:
            each.cancel()
        await settle()
        assert (machine.queue.running, machine.queue.ahead_of("student")) == (0, None)

    simulate(scenario)


def test_identical_work_is_done_once_and_dropped_with_its_last_waiter():
    async def scenario():
        flights, started = SingleFlight(), []

        async def work(flight):
            started.append(flight)
            await asyncio.Event().wait()

        async def waiter():
            with flights.join("key", work) as flight:
                await flight.result()

        first, second = asyncio.create_task(waiter()), asyncio.create_task(waiter())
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
    cache = byte_cache(35_000, lambda _: 10_000)
    for key in "abc":
        cache[key] = key
    cache.get("a")
    cache["d"] = "d"
    assert [cache.get(key) for key in "abcd"] == ["a", None, "c", "d"]


@pytest.mark.parametrize("capacity", [0, 2_000])
def test_a_value_larger_than_the_cache_stays_until_the_next_comes(capacity):
    cache = byte_cache(capacity, len)
    for key, value in (("small", "x"), ("large", "x" * 5_000), ("next", "x")):
        cache[key] = value
        assert list(cache) == [key]


def test_a_request_counts_against_the_cache_with_all_its_fields():
    class LostStore:
        def remember(self, _):
            raise UnavailableError("lost")

        load = remember

    async def scenario():
        results = ResultCache(LostStore(), 100_000)
        request = CompileRequest(source="", options=Options(passes=("x" * 10_000,)))
        ids = [digest(number) for number in range(20)]
        for id_ in ids:
            await results.keep_request(id_, "version", request)
        assert (await results.find_request(ids[-1])).id == ids[-1]
        with pytest.raises(UnavailableError):
            await results.find_request(ids[0])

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

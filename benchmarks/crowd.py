"""A class at once, and memory over 2,000 compilations: `python -m benchmarks.crowd`."""

import asyncio
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from app.examples import examples
from benchmarks.serving import Server
from benchmarks.tables import milliseconds, print_header, print_row
from benchmarks.timing import Stopwatch, percentile
from compiler.limits import MIB

STUDENTS, WITHIN_SECONDS, ENDLESS_RUNS = 60, 10, 8
COMPILATIONS, SAMPLES, AT_ONCE = 2000, 4, 4
SMALL_CACHE = 8 * MIB  # full after a few hundred programs, so that the rest must be flat
ENDLESS = "fn main() { let mut i: i32 = getInt(); while i != 1 { i += 2; } }"


class Lesson:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._example = next(iter(examples().values()))
        self.statuses: Counter[int] = Counter()
        self.waits: list[float] = []
        self.pages: list[float] = []

    async def hold(self) -> None:
        server = self._server
        endless = server.post("compilations", source=ENDLESS)["id"]
        link = server.post("links", compilation=endless, view={"stage": "lower"})["id"]
        async with server.async_client() as greedy, server.async_client() as reader:
            await greedy.get("healthz")
            chores = [self._loop(greedy, endless, 2 * n) for n in range(ENDLESS_RUNS)]
            tasks = [asyncio.create_task(chore) for chore in (*chores, self._read(reader, link))]
            await asyncio.gather(*map(self._student, range(STUDENTS)))
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _loop(self, browser: httpx.AsyncClient, id_: str, first: int) -> None:
        for number in range(first, 1000, 2 * ENDLESS_RUNS):
            await browser.post(f"api/v1/compilations/{id_}/runs", json={"stdin": str(number)})

    async def _read(self, browser: httpx.AsyncClient, link: str) -> None:
        for _ in range(1000):
            watch = Stopwatch()
            self.statuses[(await browser.get(f"l/{link}")).status_code] += 1
            self.pages.append(watch.seconds)
            await asyncio.sleep(0.1)

    async def _student(self, number: int) -> None:
        await asyncio.sleep(number * WITHIN_SECONDS / STUDENTS)
        async with self._server.async_client() as browser:
            page, watch = await browser.get(""), Stopwatch()
            source = f"{self._example.source}// student {number}"
            compiled = await browser.post("api/v1/compilations", json={"source": source})
            path = f"api/v1/compilations/{compiled.json()['id']}/runs"
            run = await browser.post(path, json={"stdin": self._example.stdin})
            self.waits.append(watch.seconds)
            self.statuses.update(response.status_code for response in (page, compiled, run))


async def compile_many(server: Server, numbers: range) -> None:
    async def some(share: range) -> None:
        async with server.async_client() as client:
            await client.get("healthz")
            for number in share:
                body = {"source": f"fn main() {{ printlnInt(getInt() * {number}); }}"}
                (await client.post("api/v1/compilations", json=body)).raise_for_status()

    await asyncio.gather(*(some(numbers[start::AT_ONCE]) for start in range(AT_ONCE)))


def megabytes(server: Server) -> float:
    """Of all its processes, each page that they share counted once."""
    total = 0
    for process in (server.process, *server.descendants()):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / MIB


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        with Server(Path(folder)) as server:
            lesson = Lesson(server)
            asyncio.run(lesson.hold())
        with Server(Path(folder), cache_bytes=SMALL_CACHE) as server:
            batch, sizes = COMPILATIONS // SAMPLES, []
            for start in range(0, COMPILATIONS, batch):
                asyncio.run(compile_many(server, range(start, start + batch)))
                sizes.append(f"{megabytes(server):.0f}")
            processes = server.descendants()
    errors = lesson.statuses.total() - lesson.statuses[200]
    print_header("Figure", "Measured")
    print_row(f"Errors in {lesson.statuses.total()} requests of {STUDENTS} students", errors)
    for what, times in (("A student's compile and run", lesson.waits), ("A link", lesson.pages)):
        print_row(f"{what}, 95th percentile", milliseconds(percentile(times, 95)))
    print_row(f"Memory after each {batch} of {COMPILATIONS:,} programs", f"{', '.join(sizes)} MiB")
    print_row("Processes left after stopping", sum(process.is_running() for process in processes))


if __name__ == "__main__":
    main()

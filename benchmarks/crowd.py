"""A class at once, and memory over 2,000 compilations: `python -m benchmarks.crowd`.

With `--lessons` it leaves out the memory, which takes minutes.
"""

import asyncio
import itertools
import json
import secrets
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
import psutil

from app.examples import examples
from benchmarks.serving import Server
from benchmarks.tables import milliseconds, print_header, print_row
from benchmarks.timing import Stopwatch, percentile
from compiler.support.limits import MIB

STUDENTS, WITHIN_SECONDS, ENDLESS_RUNS = 60, 10, 8
HOGS, ENDLESS_COMPILATIONS = 4, 4  # each of these clients keeps so many going
PLUGINS = json.dumps([str(Path(__file__).with_name("endless_pass.py"))])
COMPILATIONS, SAMPLES, AT_ONCE = 2000, 4, 4
SMALL_CACHE = 8 * MIB  # full after a few hundred programs, so that the rest must be flat
ENDLESS = "fn main() { let mut i: i32 = getInt(); while i != 1 { i += 2; } }"


Nuisance = Coroutine[Any, Any, None]


def endless_runs(server: Server) -> list[Nuisance]:
    id_ = server.post("compilations", source=ENDLESS)["id"]
    inputs, cookie = itertools.count(0, 2), secrets.token_hex(16)

    async def loop() -> None:
        async with server.async_client() as client:
            client.cookies["phiscope"] = cookie
            for number in inputs:
                await client.post(f"api/v1/compilations/{id_}/runs", json={"stdin": str(number)})

    return [loop() for _ in range(ENDLESS_RUNS)]


def endless_compilations(server: Server) -> list[Nuisance]:
    """Each request has a new cookie, so that the server cannot tell whose it is."""
    salts = itertools.count()

    async def loop() -> None:
        async with server.async_client() as client:
            client.timeout = httpx.Timeout(None)
            for salt in salts:
                body = {"source": f"define i32 @endless() {{\n  ret i32 {salt}\n}}\n"}
                headers = {"Cookie": f"phiscope={secrets.token_hex(16)}"}
                answer = await client.post("api/v1/compilations", json=body, headers=headers)
                assert "`compile_seconds`" in answer.text, answer.text

    return [loop() for _ in range(HOGS * ENDLESS_COMPILATIONS)]


class Lesson:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._example = next(iter(examples().values()))
        self.statuses: Counter[int] = Counter()
        self.waits: list[float] = []
        self.pages: list[float] = []

    async def hold(self, make_nuisances: Callable[[Server], Sequence[Nuisance]]) -> None:
        """The nuisances begin with the class, when the server knows least about them."""
        server = self._server
        shown = server.post("compilations", source=ENDLESS)["id"]
        link = server.post("links", compilation=shown, view={"stage": "lower"})["id"]
        async with server.async_client() as reader, asyncio.TaskGroup() as group:
            chores = (*make_nuisances(server), self._read(reader, link))
            tasks = [group.create_task(chore) for chore in chores]
            await asyncio.gather(*map(self._student, range(STUDENTS)))
            for task in tasks:
                task.cancel()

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


def print_lessons(folder: Path) -> None:
    lessons = []
    for nuisances in (endless_runs, endless_compilations):
        (folder / nuisances.__name__).mkdir()
        with Server(folder / nuisances.__name__, plugins=PLUGINS) as server:
            lessons.append(Lesson(server))
            asyncio.run(lessons[-1].hold(nuisances))
    print_header("Figure", "Beside endless runs", "Beside endless compilations")
    print_row("Errors", *(each.statuses.total() - each.statuses[200] for each in lessons))
    for what, times in (
        ("A student's compile and run", [each.waits for each in lessons]),
        ("A link", [each.pages for each in lessons]),
    ):
        print_row(f"{what}, 95th percentile", *(milliseconds(percentile(t, 95)) for t in times))


def print_memory(folder: Path) -> None:
    with Server(folder, cache_bytes=SMALL_CACHE) as server:
        batch, sizes = COMPILATIONS // SAMPLES, []
        for start in range(0, COMPILATIONS, batch):
            asyncio.run(compile_many(server, range(start, start + batch)))
            sizes.append(f"{megabytes(server):.0f}")
        processes = server.descendants()
    print_header("Figure", "Measured")
    print_row(f"Memory after each {batch} of {COMPILATIONS:,} programs", f"{', '.join(sizes)} MiB")
    print_row("Processes left after stopping", sum(process.is_running() for process in processes))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_lessons(Path(folder))
        if "--lessons" not in sys.argv:
            print_memory(Path(folder))


if __name__ == "__main__":
    main()

"""A room of 500, and opening a link to the longest program: `python -m benchmarks.sharing`."""

import asyncio
import resource
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlsplit

from benchmarks.corpus import programs
from benchmarks.serving import Server
from benchmarks.tables import milliseconds, print_header, print_row
from benchmarks.timing import Stopwatch, percentile

FOLLOWERS, STEPS, LINKS = 500, 20, 5
STEP = b"event: step\n"


class Follower(asyncio.Protocol):
    """A bare socket, so that the figure is the server's and not an HTTP library's."""

    def __init__(self, arrivals: "asyncio.Queue[tuple[float, int]]") -> None:
        self._arrivals = arrivals
        self._received = 0
        self._tail = b""

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        if STEP in self._tail + data:  # it follows the rendered view
            self._arrivals.put_nowait((time.perf_counter(), self._received))
            self._received = 0
        self._tail = (self._tail + data[-len(STEP) :])[1 - len(STEP) :]


async def present(server: Server, source: str, compiled: Any) -> tuple[list[float], float]:
    """From the presenter's request to each follower's last byte; and a step's mean size."""
    stages = [stage["key"] for stage in compiled["stages"] if "main" in stage["changed"]]
    steps = [{"source": source, "state": {"c": compiled["id"], "stage": key}} for key in stages]
    arrivals: asyncio.Queue[tuple[float, int]] = asyncio.Queue()
    delays, sizes, transports = [], [], []
    async with server.async_client() as presenter, asyncio.timeout(80):
        room = (await presenter.post("rooms", json=steps[0])).json()
        address, path = urlsplit(server.url), f"rooms/{room['code']}"
        for _ in range(FOLLOWERS):
            transport, _protocol = await asyncio.get_running_loop().create_connection(
                lambda: Follower(arrivals), "127.0.0.1", address.port or 80
            )
            transport.write(f"GET /{path}/events HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            transports.append(transport)
            await arrivals.get()
        for step in steps[1 : STEPS + 1]:
            sent = time.perf_counter()
            await presenter.put(path, json=step, headers={"Room-Secret": room["secret"]})
            for _ in range(FOLLOWERS):
                arrived, size = await arrivals.get()
                delays.append(arrived - sent)
                sizes.append(size)
    for transport in transports:
        transport.close()
    return delays, sum(sizes) / len(sizes)


def open_link(server: Server, link: str, state: dict[str, str]) -> float:
    """The page, and all that its script then asks for, one after the other."""
    watch = Stopwatch()
    server.http.get(f"l/{link}").raise_for_status()
    for part in ("frame", "view", "outcome"):
        server.http.post(f"page/{part}", data=state).raise_for_status()
    return watch.seconds


def main() -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(4096, most_files), most_files))
    *_, longest = programs().values()
    source, compiles, links = longest.source, [], []
    with tempfile.TemporaryDirectory() as folder:
        with Server(Path(folder)) as server:
            for number in range(LINKS):
                watch = Stopwatch()
                compiled = server.post("compilations", source=f"{source}\n// {number}")
                compiles.append(watch.seconds)
                changes = [s["key"] for s in compiled["stages"] if "main" in s["changed"]]
                view = {"stage": changes[3 + number], "function": "main"}
                link = server.post("links", compilation=compiled["id"], view=view)
                links.append((link["id"], {"c": compiled["id"], **view}))
            delays, size = asyncio.run(present(server, source, compiled))
        with Server(Path(folder)) as server:  # its caches are empty
            opening = median(open_link(server, *link) for link in links)

    print_header("Figure", "Measured", "Target")
    steps = f"{len(delays) // FOLLOWERS} steps of {size / 1000:.0f} kB"
    reach = f"A step reaches {FOLLOWERS} followers ({steps}), 95th percentile"
    print_row(reach, milliseconds(percentile(delays, 95)), "500 ms")
    link = f"A link to {longest.lines:,} lines opens from the store, median of {LINKS}"
    print_row(link, milliseconds(opening), "")
    share = f"{opening / median(compiles):.1%}"
    print_row(f"The same, over its compile time of {median(compiles):.2f} s", share, "5%")


if __name__ == "__main__":
    main()

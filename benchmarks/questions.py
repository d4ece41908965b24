"""A class of 500 answers a question: `python -m benchmarks.questions [DATABASE_URL]`.

Two replicas share the store, a SQLite file by default. The followers are spread over both, and
each keeps its stream open, asks for its earlier answer as the page does, and then answers once.
"""

import asyncio
import json
import random
import resource
import secrets
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from app.examples import examples
from benchmarks.serving import Server
from benchmarks.tables import milliseconds, print_header, print_row
from benchmarks.timing import percentile

FOLLOWERS = 500
SPREADS = {"over two seconds": 2.0, "all at once": 0.0}
QUESTION = {"tab": "question", "stage": "mem2reg", "function": "collatz", "question.kind": "phi"}


class Connection:
    """A bare socket, so that the figures are the server's and not an HTTP library's."""

    def __init__(self, streams: tuple[asyncio.StreamReader, asyncio.StreamWriter]) -> None:
        self.reader, self.writer = streams
        self._cookie = secrets.token_hex(16)

    @staticmethod
    async def to(server: Server) -> "Connection":
        port = urlsplit(server.url).port
        return Connection(await asyncio.open_connection("127.0.0.1", port, limit=1 << 22))

    async def request(self, method: str, path: str, body: str = "", secret: str = "") -> int:
        """The status. A body of known length is read too."""
        headers = (
            f"Host: localhost\r\nCookie: phiscope={self._cookie}\r\nContent-Length: {len(body)}"
        )
        headers += f"\r\nRoom-Secret: {secret}" if secret else ""
        self.writer.write(f"{method} /{path} HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode())
        head = (await self.reader.readuntil(b"\r\n\r\n")).lower()
        await self.reader.readexactly(
            int((head.partition(b"content-length:")[2] or b"0").split()[0])
        )
        return int(head.split()[1])

    async def event(self, name: str) -> Any:
        await self.reader.readuntil(f"event: {name}\n".encode())
        return json.loads((await self.reader.readline()).removeprefix(b"data: "))


class Round(NamedTuple):
    seconds: float  # from the first answer sent to the last acknowledged
    lost: int
    lags: list[float]  # from when the nth answer was sent to the first tally that has n


async def answer_all(
    phones: list[Connection], presenter: Connection, path: str, poll: Any, spread: float
) -> Round:
    chance = random.Random(1)
    picks = [chance.sample(poll["choices"], 2) for _ in phones]
    sent: list[float] = []
    tallies: list[tuple[float, Any]] = []

    async def answer(phone: Connection, picked: list[str], delay: float) -> float:
        await asyncio.sleep(delay)
        sent.append(time.perf_counter())
        status = await phone.request("PUT", path, json.dumps({"picked": picked}))
        assert status == 204, status
        return time.perf_counter()

    async def watch() -> None:
        while not tallies or tallies[-1][1]["answered"] < len(phones):
            tally = await presenter.event("tally")
            if tally["question"] == poll["id"]:
                tallies.append((time.perf_counter(), tally))

    await asyncio.gather(*(phone.request("GET", path) for phone in phones))
    watching = asyncio.create_task(watch())
    delays = [chance.uniform(0, spread) for _ in phones]
    stored = await asyncio.gather(*map(answer, phones, picks, delays))
    await asyncio.wait([watching], timeout=10)
    watching.cancel()
    last = tallies[-1][1]
    lost = len(phones) - last["answered"]
    assert lost or last["counts"] == Counter(key for picked in picks for key in picked)
    lags = [
        next(at for at, tally in tallies if tally["answered"] > number) - when
        for number, when in enumerate(sent[: last["answered"]])
    ]
    return Round(max(stored) - sent[0], lost, lags)


async def hold_class(servers: list[Server]) -> dict[str, Round]:
    first, source = servers[0], examples()["collatz"].source
    state = {"c": first.post("compilations", source=source)["id"], **QUESTION}
    opened = first.http.post("rooms", json={"source": source, "state": state})
    room = opened.raise_for_status().json()
    path, rounds = f"rooms/{room['code']}", {}
    homes = [servers[number % len(servers)] for number in range(FOLLOWERS)]
    streams = [await Connection.to(server) for server in homes]
    phones = [await Connection.to(server) for server in homes]
    presenter = await Connection.to(first)
    await presenter.request("GET", f"{path}/events?role=presenter", secret=room["secret"])
    for stream in streams:
        await stream.request("GET", f"{path}/events")
        await stream.event("step")
    for name, spread in SPREADS.items():
        step = {"source": source, "state": state | {"question.round": name}}
        first.http.put(path, json=step, headers={"Room-Secret": room["secret"]}).raise_for_status()
        poll = [await stream.event("step") for stream in streams][-1]["poll"]
        answers = f"{path}/answers/{poll['id']}"
        rounds[name] = await answer_all(phones, presenter, answers, poll, spread)
    for connection in (*streams, *phones, presenter):
        connection.writer.close()
    return rounds


def main() -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(4096, most_files), most_files))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        settings = {"database": sys.argv[1] if sys.argv[1:] else folder / "store.db", "workers": 1}
        with Server(folder, **settings) as one, Server(folder, **settings) as two:
            rounds = asyncio.run(asyncio.wait_for(hold_class([one, two]), 180))

    print_header("Figure", "Measured", "Target")
    for spread, (seconds, lost, lags) in rounds.items():
        whole = f"{FOLLOWERS} answer {spread}: from the first sent to the last stored"
        print_row(whole, milliseconds(seconds), "" if SPREADS[spread] else "2,000 ms")
        print_row("Answers lost", str(lost), "0")
        print_row("The tally is behind, median", milliseconds(percentile(lags, 50)), "")
        print_row("The tally is behind, at worst", milliseconds(max(lags)), "500 ms")


if __name__ == "__main__":
    main()

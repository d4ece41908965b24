"""The web process's end of the workers: start one, give it a task, keep it or end it."""

import asyncio
import os
import socket
import subprocess
import sys
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import msgspec

from app.errors import UnavailableError
from app.service import protocol
from app.service.jobs import JOBS
from compiler.limits import MIB

_LARGEST_ANSWER = 512 * MIB
# Visitors' programs are handled where no database password is.
_INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "XDG_CACHE_HOME", "LD_LIBRARY_PATH")


class WorkerDiedError(Exception):
    pass


class WorkerHandle:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, lifeline: socket.socket
    ) -> None:
        self._reader, self._writer, self._lifeline = reader, writer, lifeline
        self.loaded = False  # it holds a compilation, and is fit for another task on it
        self._paused = False
        self._deadline: asyncio.Timeout | None = None  # of the task in hand
        self._seconds_left = 0.0  # while it is paused

    @property
    def alive(self) -> bool:
        return not self._reader.at_eof()

    async def perform(
        self,
        task: protocol.Task,
        seconds: float,
        on_news: Callable[[protocol.Began | protocol.Recorded], None] = lambda _: None,
    ) -> protocol.Done | protocol.Failed:
        """Raises TimeoutError or WorkerDiedError. A pause does not count towards `seconds`."""
        self.loaded = False
        self._writer.write(protocol.frame(task))
        self._seconds_left = seconds
        try:
            async with asyncio.timeout(None if self._paused else seconds) as self._deadline:
                while isinstance(answer := await self._read(), protocol.Began | protocol.Recorded):
                    on_news(answer)
        finally:
            self._deadline = None
        self.loaded = isinstance(answer, protocol.Done) and not answer.worn
        return answer

    def pause(self) -> None:
        self._set_paused(True)

    def resume(self) -> None:
        self._set_paused(False)

    def _set_paused(self, paused: bool) -> None:
        if paused == self._paused:
            return
        self._paused = paused
        with suppress(OSError):  # the task finds it dead
            self._lifeline.send(protocol.PAUSE if paused else protocol.RESUME)
        if self._deadline and not self._deadline.expired():
            now = asyncio.get_running_loop().time()
            if paused:
                self._seconds_left = (self._deadline.when() or now) - now
            self._deadline.reschedule(None if paused else now + self._seconds_left)

    async def _read(self) -> protocol.Answer:
        try:
            (length,) = protocol.LENGTH.unpack(await self._reader.readexactly(protocol.LENGTH.size))
            if length > _LARGEST_ANSWER:
                raise WorkerDiedError
            return protocol.ANSWERS.decode(await self._reader.readexactly(length))
        except (asyncio.IncompleteReadError, ConnectionError, msgspec.DecodeError) as error:
            raise WorkerDiedError from error

    def end(self) -> None:
        self._lifeline.close()
        self._writer.transport.abort()


class Pool:
    _zygote: "subprocess.Popen[bytes]"
    _control: socket.socket  # to the zygote
    _warm: bool

    def __init__(self, idle_limit: int, plugins: Sequence[Path]) -> None:
        self._idle_limit = idle_limit
        self._plugins = [str(plugin.resolve()) for plugin in plugins]
        self._idle: list[tuple[str, WorkerHandle]] = []  # with their compilations, oldest first
        self._spares: list[WorkerHandle] = []  # new, and rehearsing for their first task
        self._in_transit: deque[tuple[socket.socket, ...]] = deque()  # sent to the zygote
        self._busy = 0
        self._starting = asyncio.Lock()
        self._start_zygote()

    @asynccontextmanager
    async def worker(self, compilation: str, *, fresh: bool = False) -> AsyncIterator[WorkerHandle]:
        """A worker that holds this compilation, or a new one. Cancelling the body kills it."""
        worker = None if fresh else self._take_idle(compilation)
        worker = worker or self._take_spare() or await self._fork()
        self._busy += 1
        try:
            if self._busy == 1:  # under load, a rehearsal would only take time from others
                await self.prepare_spare()
            yield worker
        finally:
            self._busy -= 1
            if worker.loaded:
                worker.resume()  # its answer may have crossed with a pause
                self._idle.append((compilation, worker))
                if len(self._idle) > self._idle_limit:
                    self._idle.pop(0)[1].end()
            else:
                worker.end()

    async def prepare_spare(self) -> None:
        if not self._spares:
            self._spares.append(await self._fork())

    def close(self) -> None:
        for worker in (*self._spares, *(worker for _, worker in self._idle)):
            worker.end()
        self._close_control()
        if not self._warm:
            self._zygote.kill()
        with suppress(subprocess.TimeoutExpired):
            self._zygote.wait(5)

    def _take_idle(self, compilation: str) -> WorkerHandle | None:
        for entry in reversed(self._idle):
            if entry[0] == compilation and entry[1].alive:
                self._idle.remove(entry)
                return entry[1]
        return None

    def _take_spare(self) -> WorkerHandle | None:
        spare = self._spares.pop() if self._spares else None
        if spare and not spare.alive:
            spare.end()
            return None
        return spare

    async def _fork(self) -> WorkerHandle:
        await self._ready()
        channel, far_channel = socket.socketpair()
        lifeline, far_lifeline = socket.socketpair()
        self._hand_over(far_channel, far_lifeline)
        try:
            return WorkerHandle(*await asyncio.open_connection(sock=channel), lifeline)
        except BaseException:
            channel.close()
            lifeline.close()
            raise

    def _hand_over(self, *sockets: socket.socket) -> None:
        """They stay open here until the zygote has them: macOS loses one that is closed sooner."""
        try:
            socket.send_fds(self._control, [b"!"], [each.fileno() for each in sockets])
        except OSError:  # the task then finds its worker dead
            _close(sockets)
        else:
            self._in_transit.append(sockets)
            asyncio.get_running_loop().add_reader(self._control, self._take_receipt)

    def _take_receipt(self) -> None:
        """The zygote has the oldest sockets, or has died and will never have them."""
        with suppress(ConnectionError):
            self._control.recv(1)
        _close(self._in_transit.popleft())
        if not self._in_transit:
            asyncio.get_running_loop().remove_reader(self._control)

    def _close_control(self) -> None:
        asyncio.get_running_loop().remove_reader(self._control)
        while self._in_transit:
            _close(self._in_transit.pop())
        self._control.close()

    async def _ready(self) -> None:
        """Wait for the zygote to have warmed up, and replace it if it has died."""
        async with self._starting:
            if self._zygote.poll() is not None:
                self._close_control()
                self._start_zygote()
            if not self._warm:
                self._warm = bool(await asyncio.get_running_loop().sock_recv(self._control, 1))
            if not self._warm:
                raise UnavailableError("The workers could not start; the server's log says why.")

    def _start_zygote(self) -> None:
        self._control, far = socket.socketpair()
        self._control.setblocking(False)
        self._warm = False
        modules = sorted({job.function.__module__ for job in JOBS.values()})
        argument = msgspec.json.encode([far.fileno(), modules, self._plugins]).decode()
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        environment["PYTHONPATH"] = os.pathsep.join(os.path.abspath(path) for path in sys.path)
        with far:
            self._zygote = subprocess.Popen(
                [sys.executable, "-P", "-m", "app.service.zygote", argument],
                stdin=subprocess.DEVNULL,
                env=environment,
                pass_fds=[far.fileno()],
                start_new_session=True,
            )


def _close(sockets: Sequence[socket.socket]) -> None:
    for each in sockets:
        each.close()

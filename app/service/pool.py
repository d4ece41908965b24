"""The web process's end of the workers: start one, lend it out, keep it or end it."""

import asyncio
import os
import socket
import subprocess
import sys
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import msgspec

from app.errors import UnavailableError
from app.service import protocol
from app.service.handle import WorkerHandle
from app.service.jobs import JOBS

# Visitors' programs are handled where no database password is.
_INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "XDG_CACHE_HOME", "LD_LIBRARY_PATH")


class Pool:
    _zygote: "subprocess.Popen[bytes]"
    _control: socket.socket  # to the zygote
    _warm: bool

    def __init__(self, idle_limit: int, plugins: Sequence[Path]) -> None:
        self._idle_limit = idle_limit
        self._plugins = [str(plugin.resolve()) for plugin in plugins]
        self._idle: list[tuple[str, WorkerHandle]] = []  # with their compilations, oldest first
        self._in_transit: deque[tuple[WorkerHandle, Sequence[socket.socket]]] = deque()
        self._starting = asyncio.Lock()
        self._lent = 0
        self.rehearsal = protocol.Rehearsal()  # for the next spare worker
        self._spare: WorkerHandle | None = None
        self._making_spare: asyncio.Task[None] | None = None
        self._start_zygote()

    @asynccontextmanager
    async def worker(self, compilation: str, *, fresh: bool = False) -> AsyncIterator[WorkerHandle]:
        """A worker that holds this compilation, or a new one. Cancelling the body kills it."""
        worker = None if fresh else self._take_idle(compilation)
        worker = worker or await self._take_spare() or await self._fork()
        self._lent += 1
        try:
            yield worker
        finally:
            self._lent -= 1
            # Only when nothing else runs, so that it takes no core from a visitor.
            if not (self._lent or self._spare or self._making_spare):
                self._making_spare = asyncio.create_task(self._make_spare())
            if worker.loaded:
                worker.resume()  # its answer may have crossed with a pause
                self._idle.append((compilation, worker))
                if len(self._idle) > self._idle_limit:
                    self._idle.pop(0)[1].end()
            else:
                worker.end()

    def close(self) -> None:
        if self._making_spare:
            self._making_spare.cancel()
        for _, worker in self._idle:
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

    async def _make_spare(self) -> None:
        """Forking, and then copying the pages that a compile writes to, is much of a short one."""
        with suppress(UnavailableError, OSError):  # the next request will report it
            self._spare = await self._fork()
            self._spare.rehearse(self.rehearsal)
        self._making_spare = None

    async def _take_spare(self) -> WorkerHandle | None:
        await self.ready()
        spare, self._spare = self._spare, None
        if spare and not spare.alive:
            spare.end()
            return None
        return spare

    async def _fork(self) -> WorkerHandle:
        await self.ready()
        channel, far_channel = socket.socketpair()
        lifeline, far_lifeline = socket.socketpair()
        try:
            worker = WorkerHandle(*await asyncio.open_connection(sock=channel), lifeline)
        except BaseException:
            _close([channel, far_channel, lifeline, far_lifeline])
            raise
        self._hand_over(worker, [far_channel, far_lifeline])
        return worker

    def _hand_over(self, worker: WorkerHandle, sockets: Sequence[socket.socket]) -> None:
        """They stay open here until the zygote has them: macOS loses one that is closed sooner."""
        try:
            if not self._warm:  # the zygote has died and been replaced this very moment
                raise ConnectionResetError
            socket.send_fds(self._control, [b"!"], [each.fileno() for each in sockets])
        except OSError:  # the task then finds its worker dead
            _close(sockets)
        else:
            self._in_transit.append((worker, sockets))
            asyncio.get_running_loop().add_reader(self._control, self._take_receipt)

    def _take_receipt(self) -> None:
        """The zygote has the oldest sockets, or has died and will never have them."""
        worker, sockets = self._in_transit.popleft()
        with suppress(ConnectionError):
            if receipt := self._control.recv(protocol.RECEIPT.size):
                (worker.pid,) = protocol.RECEIPT.unpack(receipt)
        _close(sockets)
        if not self._in_transit:
            asyncio.get_running_loop().remove_reader(self._control)

    def _close_control(self) -> None:
        if self._spare:
            self._spare.end()
            self._spare = None
        asyncio.get_running_loop().remove_reader(self._control)
        while self._in_transit:
            _close(self._in_transit.pop()[1])
        self._control.close()

    async def ready(self) -> None:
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
        with far:
            self._zygote = subprocess.Popen(
                [sys.executable, "-P", "-m", "app.service.zygote", argument],
                stdin=subprocess.DEVNULL,
                env=worker_environment(),
                pass_fds=[far.fileno()],
                start_new_session=True,
            )


def worker_environment() -> dict[str, str]:
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return environment | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}


def _close(sockets: Sequence[socket.socket]) -> None:
    for each in sockets:
        each.close()
